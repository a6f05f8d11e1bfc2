"""This module reads and writes a policy as a TOML file that people can edit and pass on."""

import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from inspector.model.errors import InspectorError, cause_of
from inspector.replay.policy import Policy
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
        raise InspectorError(f"{path} cannot be read: {cause_of(error)}.") from error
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
    """Reword a validation error from msgspec for the user."""
    return re.sub(r" - at `\$\.(.*)`", r" in \1", str(error)).replace("`", "").replace("Object contains", "it has an")


def policy_text(policy: Policy) -> str:
    heading = "# A compaction policy for Transcript Inspector. `at` and `target` are shares of the window.\n"
    fields = _without_none({"version": VERSION, **msgspec.to_builtins(policy)})
    return heading + escape_controls(tomli_w.dumps(fields))


def _without_none(table: dict[str, Any]) -> dict[str, Any]:
    """Return the table without its None values, because TOML has no null."""
    given = {name: value for name, value in table.items() if value is not None}
    return {name: _without_none(value) if isinstance(value, dict) else value for name, value in given.items()}
