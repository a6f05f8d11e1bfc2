"""Where the tool calls of a range left the work: what is done, what failed last and what is open."""

import re
from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from inspector import tools
from inspector.context.deeds import Status, outcome_of
from inspector.context.view import Context
from inspector.text.for_models import OMISSION
from inspector.text.wording import escape_controls, one_line
from inspector.tools import Purpose, shell
from inspector.tools.failures import failure_line
from inspector.tools.output import from_json_fields, starts_with_wrapper
from inspector.tools.paths import base_name, relative
from inspector.tools.scripts import script_texts
from inspector.tools.users_words import is_refusal

_DEFINED = re.compile(
    r"\b(?:def|defp|class|func(?: \([^()]{1,60}\))?|function|fn|struct|interface|enum|type) (\w{4,})"
    r"(?: ?[({<:=]| (?:struct|interface|extends|implements)\b)"
)
_OLD_KEYS = ("old_string", "oldString", "oldText", "old_str", "search")
_NEW_KEYS = ("new_string", "newString", "newText", "new_text", "new_str", "replace", "content", "file_text")
_TASK_NUMBER = re.compile(r"#(\w+)")
_VERDICT = re.compile(r"^\[\S+ (?:\(\S+\) )?[0-9a-f]{7,}\] |\b\d+ (?:passed|failed|issues|failures)|^https?://\S+$")
_MARKUP = re.compile(r"</?tool_use_error>|\x1b\[[\d;]*m")
NEWEST_COMMANDS = 5
_MOST_NAMES, _MOST_EDITS, _MOST_READ = 6, 30, 4000


class Topic(StrEnum):
    """In the order written. A later summary recognises these labels when it folds this one in."""

    READ = "Files read:"
    CHANGED = "Files changed:"
    NAMES = "Other names in the edits of:"
    DONE = "Done in the plan:"
    PUBLISHED = "Commits and branches:"
    COMMANDS = "Latest commands:"
    FAILURE = "Failed last:"
    OPEN = "Still open in the plan:"
    NEXT = "In the middle of a turn:"


class Work:
    """The items of each topic, by their subject and with the newest last."""

    def __init__(self, project: str) -> None:
        self._project = project
        self.items: dict[Topic, dict[str, str]] = {topic: {} for topic in Topic}
        self.written: deque[tuple[str, str]] = deque(maxlen=_MOST_EDITS)
        """The path and the new text of the newest edits."""
        self._since_failure = 0
        """Commands run since the last failure."""

    def note(self, topic: Topic, subject: str, remark: str = "") -> None:
        self.items[topic].pop(subject, None)
        self.items[topic][subject] = remark

    def add(self, context: Context, call: int) -> None:
        result = context.ledger.partners.get(call)
        if result is None or not context.is_sent[result]:
            return
        tool, arguments = context.message(call).tool, context.content(call).text
        purpose, failed = tools.purpose(tool), context.message(result).error
        if failed and is_refusal(context.content(result).text):
            return
        if _is_edit(purpose, arguments):
            self._edit(arguments, _gist(context.content(result).text) if failed else None)
        elif purpose is Purpose.COMMAND:
            self._command(shell.essence(tools.shell_command(arguments)), context, result)
        elif purpose is Purpose.READ and not failed:
            self._files(Topic.READ, tools.files_named(arguments))
        elif purpose is not Purpose.SEARCH and not failed:
            self._plan(tools.arguments(arguments), context, result)

    def start_turn(self) -> None:
        """A failure that the agent worked on from, in a turn that is over, is not the present state."""
        if self._since_failure:
            self.items[Topic.FAILURE] = {}

    def _shown(self, text: str, most: int = 240) -> str:
        return one_line(relative(text[: most * 8], self._project), most)

    def _files(self, topic: Topic, paths: Iterable[str], names: Iterable[str] = ()) -> None:
        for path in map(self._shown, paths):
            known = self.items[topic].get(path, "").removeprefix("defines ").split(", ")
            listed = ", ".join(list(dict.fromkeys(filter(None, [*known, *names])))[-_MOST_NAMES:])
            self.note(topic, path, listed and f"defines {listed}")

    def _fail(self, subject: str, cause: str) -> None:
        self.items[Topic.FAILURE], self._since_failure = {subject: self._shown(cause)}, 0

    def _edit(self, arguments: str, failure: str | None) -> None:
        paths = tools.files_named(arguments)
        subject = f"The edit of {self._shown(', '.join(paths))}"
        if failure is not None:
            self._fail(subject, failure)
            return
        self.items[Topic.FAILURE].pop(subject, None)
        is_code = len(paths) == 1 and not paths[0].endswith((".md", ".txt", ".rst"))
        old, new = _old_and_new(arguments)
        self._files(Topic.CHANGED, paths, _newly_defined(old, new) if is_code else ())
        self.written.append((self._shown(", ".join(map(base_name, paths))), new))

    def _command(self, command: str, context: Context, result: int) -> None:
        if not command:
            return
        failed = context.message(result).error
        if not failed:
            self._files(Topic.READ, shell.files_read(command))
            self._files(Topic.CHANGED, shell.files_written(command))
        if shell.only_looks(command):
            return
        self._since_failure += 1
        if self._since_failure > NEWEST_COMMANDS:
            self.items[Topic.FAILURE] = {}
        ending = outcome_of(context, result)
        last = result if ending.row is None or not context.is_sent[ending.row] else ending.row
        output, failed = context.content(last).text, context.message(last).error
        if len(output) > 2 * _MOST_READ:
            output = f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"
        subject = f"`{self._shown(shell.as_one_line(command), 160)}`"
        if failure_line(output, failed, quotes=shell.ends_by_showing(command)):
            self._fail(subject, _gist(output, failed=True))
            self.note(Topic.COMMANDS, subject, "failed")
            return
        self.items[Topic.FAILURE].pop(subject, None)
        outcome = "" if shell.ends_by_showing(command) else self._shown(_gist(output), 120)
        outcome = "had not finished" if ending.status is Status.RUNNING else outcome
        if shell.publishes(command):
            self.items[Topic.COMMANDS].pop(subject, None)
        self.note(Topic.PUBLISHED if shell.publishes(command) else Topic.COMMANDS, subject, outcome)

    def _plan(self, given: dict[str, Any], context: Context, result: int) -> None:
        """Agents either rewrite their plan whole or keep it item by item."""
        if (items := plan_items(given)) is not None:
            self.items[Topic.DONE], self.items[Topic.OPEN] = {}, {}
            for text, status in items:
                self._task(self._shown(text), status)
        elif "taskId" in given and "status" in given:
            tasks = [*self.items[Topic.OPEN], *self.items[Topic.DONE]]
            for task in (task for task in tasks if task.startswith(f"#{given['taskId']} ")):
                self._task(task, str(given["status"]))
        elif "subject" in given and (number := _TASK_NUMBER.search(context.content(result).text[:40])):
            self._task(self._shown(f"#{number[1]} {given['subject']}"), "pending")

    def _task(self, text: str, status: str) -> None:
        self.items[Topic.DONE].pop(text, None)
        if status in ("completed", "done", "cancelled", "deleted"):
            self.items[Topic.OPEN].pop(text, None)
        else:
            self.items[Topic.OPEN][text] = "in progress" if status == "in_progress" else ""
        if status in ("completed", "done"):
            self.note(Topic.DONE, text)


def _is_edit(purpose: Purpose, arguments: str) -> bool:
    return purpose is Purpose.EDIT or (purpose is Purpose.COMMAND and bool(tools.patched_paths(arguments)))


def written_by(context: Context, call: int) -> str:
    """The path of an edit that went through, as the next edit must spell it, and under that the text that it wrote."""
    result, arguments = context.ledger.partners.get(call), context.content(call).text
    if result is None or not context.is_sent[result] or context.message(result).error:
        return ""
    if not _is_edit(tools.purpose(context.message(call).tool), arguments):
        return ""
    paths, new = tools.files_named(arguments), _old_and_new(arguments)[1].strip("\n")
    return escape_controls(f"{one_line(', '.join(paths), 400)}\n{new}").rstrip() if paths and new.strip() else ""


def _gist(output: str, failed: bool = False) -> str:
    """The line of an output that best says how it went, and never a piece of data."""
    lines = (line.strip("= \t") for line in _MARKUP.sub("", from_json_fields(output)).splitlines())
    prose = [line for line in lines if re.search(r"\w", line) and not starts_with_wrapper(line)]
    prose = [line for line in prose if not line.startswith(("{", "[{", '["', '"'))]
    if failed and (cause := failure_line("\n".join(prose), flagged=False, quotes=False)):
        return cause
    return ([line for line in prose if _VERDICT.search(line)] or prose or [""])[-1]


def _old_and_new(arguments: str) -> tuple[str, str]:
    """The text that an edit took out, and the text that it put in. Of a patch, the latter keeps its signs."""
    texts = list(tools.strings_in(tools.arguments(arguments))) or [("", text) for text in script_texts(arguments)]
    if tools.patched_paths(arguments):
        patch = "\n".join(text for _, text in texts) or arguments
        patch = patch if "\n*** " in patch else arguments
        old, new = ("\n".join(re.findall(rf"^{start}.*", patch, re.MULTILINE)) for start in ("-", r"(?:\+|@@)"))
        return old, re.sub(r"(?m)^@@.*", OMISSION, new).removeprefix(OMISSION)
    return (
        "\n".join(text for key, text in texts if key in _OLD_KEYS),
        f"\n{OMISSION}\n".join(text for key, text in texts if key in _NEW_KEYS),
    )


def _newly_defined(old: str, new: str) -> list[str]:
    known = set(_DEFINED.findall(old))
    return [name for name in _DEFINED.findall(new) if name not in known]


def plan_items(given: dict[str, Any]) -> list[tuple[str, str]] | None:
    """The text and status of each item, if these arguments rewrite the whole plan."""
    items = given.get("todos", given.get("plan"))
    if not isinstance(items, list):
        return None
    return [
        (str(item.get("content") or item.get("step") or item.get("description") or ""), str(item.get("status")))
        for item in items
        if isinstance(item, dict)
    ]
