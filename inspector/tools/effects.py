"""This module finds the files that a tool call changes or removes, as far as its arguments tell."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inspector import tools
from inspector.tools import shell
from inspector.tools.paths import base_name, joined
from inspector.tools.scripts import script_calls

_REMOVERS = {"rm", "git rm", "rmdir", "unlink", "del", "Remove-Item", "trash"}
_MOVERS = {"mv", "git mv", "move", "Move-Item"}
_COPIERS = {"cp", "Copy-Item"}
_ONLY_PRETENDS = {"--cached", "--dry-run", "-WhatIf", "--help"}
_TARGET_FIRST = {"-t", "--target-directory"}
_HARMLESS = {"cd", "mkdir", "echo", "printf", "true", "set", "git add"}
_IN_PLACE = re.compile(r"-[A-Za-z]*i|--in-place")
_FILE_NAME = re.compile(r"(?:[A-Za-z]:)?[\w./\\~@+* -]*[\w*]\.[A-Za-z]\w{0,7}")
_MAY_CHANGE = re.compile(r">|\b(?:rm|rmdir|unlink|del|trash|mv|move|cp|sed|perl|tee|\w+-Item)\s")


class Effect(NamedTuple):
    """An `Effect` says that a tool call changes or removes the file at one path."""

    path: str
    removes: bool = False
    comes_first: bool = False
    """`comes_first` is True if the effect happens even when its command fails.

    No step that is likely to fail runs before the effect, and such a step does run after it.
    """


def effects(tool: str, text: str) -> list[Effect]:
    """Return the changes and removals of files that a tool call makes if it succeeds, in order."""
    purpose = tools.purpose(tool)
    if purpose is tools.Purpose.EDIT and (paths := tools.files_named(text)) != tools.patched_paths(text):
        return [Effect(path, removes=bool(tools.words_of(tool) & tools.REMOVING_WORDS)) for path in paths]
    if purpose is tools.Purpose.EDIT:
        return list(_of_patch(text))
    if purpose is not tools.Purpose.COMMAND:
        return []
    found = list(_of_patch(text))
    if calls := script_calls(text):
        for call in calls:
            found += _of_command(call.arguments.get("cmd", ""), call.arguments.get("workdir", ""))
        return found
    return [*found, *_of_command(tools.command(text), tools.folder(text))]


def _of_patch(text: str) -> Iterator[Effect]:
    updated = ""
    for verb, path in tools.patch_headings(text):
        if verb == "Move":
            yield Effect(updated, removes=True)
        yield Effect(path, removes=verb == "Delete")
        updated = path


def _of_command(command: str, folder: str) -> Iterator[Effect]:
    steps = shell.simple_commands(command) if _MAY_CHANGE.search(command) else []
    per_step = [list(_of_step(step)) for step in steps]
    risky = (at for at, step in enumerate(steps) if not per_step[at] and step.program not in _HARMLESS)
    first_risk = next(risky, 0)
    for at, (step, found) in enumerate(zip(steps, per_step, strict=True)):
        if step.program == "cd":
            folder = joined(folder, step.words[0]) if step.words else "~/"
        for path, removes in found:
            # The value of a variable, or of another command, is not in the text.
            if path and not set(whole := joined(folder, path)) & set("$`{"):
                yield Effect(whole, removes, comes_first=at < first_risk)


def _of_step(step: shell.SimpleCommand) -> Iterator[tuple[str, bool]]:
    """Yield each path that one simple command changes, with whether the command removes it."""
    if _ONLY_PRETENDS.intersection(step.words):
        return
    operands = [word for word in step.words if not word.startswith("-")]
    if step.program in _REMOVERS:
        yield from ((path, True) for path in operands)
    elif step.program in _MOVERS | _COPIERS and len(operands) > 1:
        *sources, target = [*operands[1:], operands[0]] if _TARGET_FIRST.intersection(step.words) else operands
        for source in sources:
            is_folder = len(sources) > 1 or target.endswith(("/", "\\")) or target in (".", "..")
            if step.program in _MOVERS:
                yield source, True
            yield joined(target, base_name(source)) if is_folder else target, False
    elif step.program in ("sed", "perl") and any(map(_IN_PLACE.match, step.words)):
        scripts_and_files = [word for word in operands if word]
        yield from ((path, False) for path in scripts_and_files[1:] if _FILE_NAME.fullmatch(path))
    elif step.program == "tee" and step.has_input:
        yield from ((path, False) for path in operands if not path.startswith("/dev/"))
    elif step.program in shell.WRITERS:
        yield from ((path, False) for path in step.writes_to)


def last_of_each(found: Iterable[Effect]) -> dict[str, bool]:
    """Map each path of these effects, in the order first met, to whether its last effect removed it."""
    removed: dict[str, bool] = {}
    for effect in found:
        if effect.removes:
            inside = (effect.path + "/", effect.path + "\\")
            removed = {path: is_gone for path, is_gone in removed.items() if not path.startswith(inside)}
        removed[effect.path] = effect.removes
    return removed
