"""A policy as a TOML file that people can read, edit and pass on."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from inspector.model.errors import InspectorError
from inspector.replay.policy import RUNGS, Policy
from inspector.text.wording import escape_controls

VERSION = 1
_LARGEST_FILE = 100_000


def read_policy(path: Path) -> Policy:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise InspectorError(f"{path.name} is too large to be a policy file.")
        fields = tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise InspectorError(f"{path} cannot be read: {(error.strerror or str(error)).lower()}.") from error
    except (ValueError, RecursionError) as error:
        raise InspectorError(f"{path.name} is not a policy file: {error}.") from error
    version = fields.pop("version", None)
    if type(version) is not int:
        raise InspectorError(f"{path.name} is not a policy file: it lacks the line 'version = {VERSION}'.")
    if version > VERSION:
        raise InspectorError(f"{path.name} was written by a newer Transcript Inspector.")
    try:
        return msgspec.convert({"name": path.stem, **fields}, Policy)
    except msgspec.ValidationError as error:
        raise InspectorError(f"{path.name} is not a valid policy: {plainly(error)}.") from error


def plainly(error: msgspec.ValidationError) -> str:
    return re.sub(r" - at `\$\.(.*)`", r" in \1", str(error)).replace("`", "").replace("Object contains", "it has an")


def policy_text(policy: Policy) -> str:
    fields = {"version": VERSION, **msgspec.to_builtins(policy)}
    tables = {name: fields.pop(name) for name in RUNGS}
    lines = ["# A compaction policy for Transcript Inspector. `at` and `target` are shares of the window."]
    lines += _assignments(fields)
    for name, table in tables.items():
        lines += ["", f"[{name}]", *_assignments(table)]
    return "\n".join(lines) + "\n"


def _assignments(fields: dict[str, Any]) -> list[str]:
    # JSON's strings, numbers and lists are TOML's too, once the characters that TOML forbids are gone.
    values = {name: json.dumps(value, ensure_ascii=False) for name, value in fields.items() if value is not None}
    return [f"{name} = {escape_controls(value)}" for name, value in values.items()]
