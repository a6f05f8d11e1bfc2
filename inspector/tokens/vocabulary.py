"""Load the bundled `o200k_base` vocabulary, either whole or only the part that a given text could use."""

import hashlib
import io
from binascii import a2b_base64

from inspector.model.errors import InspectorError
from inspector.storage import resource

TABLE_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
"""This is the digest that tiktoken itself pins for the table."""


def all_ranks() -> dict[bytes, int]:
    return {a2b_base64(line.partition(b" ")[0]): rank for rank, line in enumerate(io.BytesIO(_table()))}


def ranks_for(text: bytes) -> dict[bytes, int]:
    """Return the ranks of a subset of the vocabulary that includes every token which occurs in the text.

    Byte-pair encoding only ever looks up pieces of its input, so the subset encodes the text exactly as the whole table
    does, and is far quicker to build. A token is ruled out when the text lacks its first, middle or last three bytes.
    """
    import numpy as np

    table = np.frombuffer(_table(), dtype=np.uint8)
    spaces, ends = np.flatnonzero(table == ord(" ")), np.flatnonzero(table == ord("\n")) + 1
    spelled = spaces - np.append(0, ends[:-1])
    lengths = spelled // 4 * 3 - (table[spaces - 1] == ord("=")) - (table[spaces - 2] == ord("="))
    starts = (np.cumsum(spelled) - spelled) // 4 * 3
    # With the ranks left out and the padding filled in, the whole table decodes in one call.
    is_token = np.repeat(np.tile([True, False], len(spaces)), np.column_stack([spelled, ends - spaces]).ravel())
    decoded = a2b_base64(table[is_token].tobytes().replace(b"=", b"A"))

    def triples(data: bytes) -> "np.typing.NDArray[np.uint32]":
        """Return, for each position, a number whose low 24 bits are the three bytes that start there."""
        return np.ndarray(len(data), dtype="<u4", buffer=data + bytes(4), strides=(1,))

    occurs, in_table = np.zeros(1 << 24, dtype=np.bool_), triples(decoded)
    occurs[triples(text) & 0xFFFFFF] = True
    possible = np.ones(len(starts), dtype=np.bool_)
    for offset in (0, (lengths - 3) // 2, lengths - 3):
        possible &= occurs[in_table[starts + np.maximum(offset, 0)] & 0xFFFFFF]
    ranks = np.flatnonzero(possible | (lengths < 3))
    spans = zip(starts[ranks].tolist(), (starts + lengths)[ranks].tolist(), ranks.tolist(), strict=True)
    return {decoded[start:end]: rank for start, end, rank in spans}


def _table() -> bytes:
    """Return the vocabulary file's bytes after checking their digest.

    Each line is a token in base64 and its rank, and the digest guarantees that the ranks count up from 0.
    """
    table = resource("o200k_base.tiktoken").read_bytes()
    if hashlib.sha256(table).hexdigest() != TABLE_SHA256:
        raise InspectorError("The bundled vocabulary is damaged; install Transcript Inspector again.")
    return table
