"""This module writes the doctor's repairs into a saved file: replaced images, tool call ids and signatures."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inspector.files import records
from inspector.files.json_values import Record, image_at, string
from inspector.files.records import DamagedRecordError
from inspector.model.message import Image

_OPAQUE_VALUE = re.compile(rb'(?<=["|])[^"|\\\s]++(?=")')
_DATA_KEYS = ("data", "base64", "image", "url", "uri", "image_url")
_LABEL_KEYS = ("media_type", "mediaType", "mimeType", "mime_type", "mime", "type")


def replace_images(path: Path, images: Mapping[str, Image]) -> None:
    """Replace images in a file that a writer has just filled. `images` maps each old image's digest to the new image.

    Every agent stores an image as base64 beside its media type, or as a data URL, so this works for all formats.
    """
    data = path.read_bytes()
    is_one_document = data.partition(b"\n")[0].strip() in (b"{", b"[")
    pieces = [data] if is_one_document else data.split(b"\n")
    path.write_bytes(b"\n".join(_piece(piece, images, is_one_document) for piece in pieces))


def _piece(data: bytes, images: Mapping[str, Image], is_whole_file: bool) -> bytes:
    try:
        value = records.parse(data) if b"image" in data else None
    except DamagedRecordError:
        return data
    if (changed := _replaced(value, images)) == value:
        return data
    return records.pretty(changed).encode("utf-8", "backslashreplace") if is_whole_file else records.dump(changed)


def _replaced(value: Any, images: Mapping[str, Image]) -> Any:
    if isinstance(value, list):
        return [_replaced(item, images) for item in value]
    if not isinstance(value, dict):
        return value
    record = {key: _replaced(item, images) for key, item in value.items()}
    for key in (key for key in _DATA_KEYS if string(record.get(key))):
        in_url = image_at(record[key])
        if new := images.get((in_url if in_url.base64 else Image("", record[key])).digest):
            record[key] = f"data:{new.media_type};base64,{new.base64}" if in_url.base64 else new.base64
            record |= {label: new.media_type for label in _LABEL_KEYS if _is_label(label, record.get(label))}
    return record


def _is_label(key: str, value: Any) -> bool:
    return isinstance(value, str) and (key != "type" or "/" in value)


def respell(path: Path, respellings: Mapping[str, str]) -> None:
    """Replace ids and signatures, as `respellings` maps them, in a JSON file that a writer has just filled.

    Only a whole JSON string is replaced, or the last of the ids that `|` joins in one, so text that quotes an id is
    unchanged.
    """
    spellings = {json.dumps(old)[1:-1].encode(): new.encode() for old, new in respellings.items()}
    path.write_bytes(_OPAQUE_VALUE.sub(lambda match: spellings.get(match[0], match[0]), path.read_bytes()))


def with_call_id(record: Record, call_id: str) -> Record:
    """Return a copy of a tool call's or result's block or message that has the given call id."""
    key = next((key for key in ("tool_use_id", "toolCallId", "tool_call_id", "call_id") if key in record), "id")
    return {**record, key: call_id}


def with_call_ids(message: Record, call_ids: Mapping[int | None, str], key: str = "content") -> Record:
    """Return a copy of the message with new call ids for the blocks at these positions.

    The position None stands for the message itself.
    """
    if None in call_ids:
        return with_call_id(message, call_ids[None])
    blocks = [with_call_id(block, call_ids[at]) if at in call_ids else block for at, block in enumerate(message[key])]
    return {**message, key: blocks}
