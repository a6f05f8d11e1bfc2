"""Load the bundled `o200k_base` vocabulary, either whole or only the part that a given text could use."""

import hashlib
import io
from binascii import a2b_base64
from typing import TYPE_CHECKING

from inspector.model.errors import InspectorError
from inspector.storage import resource

if TYPE_CHECKING:
    from numpy.typing import NDArray

TABLE_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
"""This is the digest that tiktoken itself pins for the table."""
_HEAD = 6
_FILLED = bytes.maketrans(b"= \n", b"AAA")
_HASH_BITS, _HASH_FACTOR = 22, 0x9E3779B97F4A7C15


def all_ranks() -> dict[bytes, int]:
    return {a2b_base64(line.partition(b" ")[0]): rank for rank, line in enumerate(io.BytesIO(_table()))}


def ranks_for(text: bytes) -> dict[bytes, int]:
    """Return the ranks of a subset of the vocabulary that includes every token which occurs in the text.

    Byte-pair encoding only ever looks up pieces of its input, so the subset encodes the text exactly as the whole table
    does, and is far quicker to build. A token is ruled out when the text lacks its head: its first six bytes at most.
    """
    import numpy as np

    def windows(data: bytes, step: int = 1) -> "NDArray[np.uint64]":
        """Return the eight bytes at every `step`th position as one number, with the first byte in the low bits."""
        return np.ndarray(len(data) // step, dtype="<u8", buffer=data + bytes(8), strides=(step,))

    def hashed(numbers: "NDArray[np.uint64]", length: "int | NDArray[np.int64]") -> "NDArray[np.int64]":
        """Return a multiplicative hash of the first `length` bytes of each number."""
        hashes = numbers & np.asarray((1 << 8 * length) - 1, dtype=np.uint64)
        hashes *= _HASH_FACTOR
        hashes >>= 64 - _HASH_BITS
        return hashes.view(np.int64)

    table = _table()
    characters = np.frombuffer(table, dtype=np.uint8)
    spaces, line_feeds = np.flatnonzero(characters <= ord(" ")).reshape(-1, 2).T
    starts = np.append(0, line_feeds[:-1] + 1)
    lengths = (spaces - starts) // 4 * 3 - (characters[spaces - 1] == ord("=")) - (characters[spaces - 2] == ord("="))
    # A line's first eight characters spell six bytes. With the padding and the gaps filled in, all decode in one call.
    heads = windows(a2b_base64(windows(table)[starts].tobytes().translate(_FILLED)), _HEAD)

    occurs, in_text = np.zeros(1 << _HASH_BITS, dtype=np.bool_), windows(text)
    for length in range(2, _HEAD + 1):
        occurs[hashed(in_text, length)] = True
    ranks = np.flatnonzero(occurs[hashed(heads, np.minimum(lengths, _HEAD, dtype=np.int64))] | (lengths == 1))
    spans = zip(starts[ranks].tolist(), spaces[ranks].tolist(), ranks.tolist(), strict=True)
    return {a2b_base64(table[start:end]): rank for start, end, rank in spans}


def _table() -> bytes:
    """Return the vocabulary file's bytes after checking their digest.

    Each line is a token in base64 and its rank, and the digest guarantees that the ranks count up from 0.
    """
    table = resource("o200k_base.tiktoken").read_bytes()
    if hashlib.sha256(table).hexdigest() != TABLE_SHA256:
        raise InspectorError("The bundled vocabulary is damaged; install Transcript Inspector again.")
    return table
