"""What the tool calls of a range did: files, commands, failures and the state of the plan."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from inspector import tools
from inspector.summaries import commands, outputs
from inspector.summaries.dialogue import merits_of
from inspector.summaries.notes import GAP, Note, Piece, Section
from inspector.summaries.sentences import clipped, sentences, weighed
from inspector.tools import Purpose, shell
from inspector.tools.output import starts_with_wrapper
from inspector.tools.paths import relative

_DEFINED = re.compile(
    r"\b(?:def|class|func(?: \([^()]{1,60}\))?|function|fn|struct|interface|enum|type) (\w{4,}) ?[({<:si]"
)
_OLD_KEYS = ("old_string", "oldString", "oldText", "old_str", "search")
_TASK_NUMBER = re.compile(r"#(\w+)")
_CLOSED = ("completed", "cancelled", "deleted", "done")
_MOST_NAMES = 6
_SHORTEST_REPORT, _SAMPLE = 200, 6000
_FULL_STOP = re.compile(r"[^\W\d][.!?](?:\s|$)|[。！？।]")
_T = TypeVar("_T")


class Run(NamedTuple):
    line: str
    failed: bool
    routine: bool = False
    """It only looked at something, or was a slip in using a tool."""

    def weight(self, age: int) -> float:
        if self.routine:
            return 2.3 / (1 + age / 14)
        if self.failed:
            return 8 / (1 + age / 14)
        if shell.publishes(self.line):
            return 7.5 / (1 + age / 60)
        # A command too long to quote was a script written for one use.
        return (3.5 if f"{GAP}`" in self.line else 6.5) / (1 + age / 14)


class Work:
    """Each mapping is in the order last touched, so that the newest is last."""

    def __init__(self, project: str) -> None:
        self.project = project
        self.changed: dict[str, list[str]] = {}
        self.read: dict[str, None] = {}
        self.runs: dict[str, Run] = {}
        self.reports: list[tuple[str, str]] = []
        self.tasks: dict[str, tuple[str, str]] = {}
        """The text and status of each item of the plan."""

    def add(self, tool: str, arguments: str, result: str, failed: bool) -> None:
        purpose, given = tools.purpose(tool), tools.arguments(arguments)
        paths = tools.files_named(arguments)
        if purpose is Purpose.EDIT or (purpose is Purpose.COMMAND and tools.patched_paths(arguments)):
            self._edit(tool, arguments, paths, result, failed)
        elif purpose is Purpose.COMMAND:
            self._command(commands.command_in(arguments), result, failed)
        elif failed:
            self._slip(tool, paths, result)
        elif purpose is Purpose.READ and paths:
            self.note_read(paths)
        elif not self._plan(given, result) and purpose in (Purpose.OTHER, Purpose.READ):
            self._report(tool, given, result)

    def note_changed(self, path: str, names: Iterable[str] = ()) -> None:
        path = self._shown(path)
        self.changed[path] = list(dict.fromkeys([*self.changed.pop(path, ()), *names]))

    def note_read(self, paths: Iterable[str]) -> None:
        for path in map(self._shown, paths):
            self.read.pop(path, None)
            self.read[path] = None

    def note_run(self, subject: str, run: Run) -> None:
        earlier = self.runs.pop(subject, None)
        if earlier and earlier.failed and not run.failed:
            run = run._replace(line=run.line.replace(f"{subject} ran", f"{subject} failed at first, then ran", 1))
        self.runs[subject] = run

    def _shown(self, text: str, most: int = 240) -> str:
        return clipped(relative(text[: most * 8], self.project), most)

    def _edit(self, tool: str, arguments: str, paths: list[str], result: str, failed: bool) -> None:
        if failed:
            self._slip(tool, paths, result)
            return
        self.runs.pop(self._subject(tool, paths), None)
        names = _newly_defined(arguments) if len(paths) == 1 else []
        for path in paths:
            self.note_changed(path, () if path.endswith((".md", ".txt", ".rst")) else names)

    def _subject(self, tool: str, paths: list[str]) -> str:
        return f"`{self._shown(' '.join([tool.rpartition('__')[2], *paths]))}`"

    def _slip(self, tool: str, paths: list[str], result: str) -> None:
        subject, routine = self._subject(tool, paths), tools.purpose(tool) is not Purpose.EDIT
        self.note_run(subject, Run(f"{subject} failed: {self._shown(outputs.gist(result, True))}", True, routine))

    def _command(self, command: str, result: str, failed: bool) -> None:
        if not command:
            return
        looks = shell.only_looks(command)
        if not failed:
            self.note_read(shell.files_read(command))
            for path in shell.files_written(command):
                self.note_changed(path)
        subject = f"`{self._shown(commands.as_one_line(command), 160)}`"
        if failed or not looks or subject in self.runs:
            gist = self._shown(outputs.gist(result, failed)) if failed or not shell.ends_by_showing(command) else ""
            line = f"{subject} {'failed' if failed else 'ran'}" + (f": {gist}" if gist else "")
            self.note_run(subject, Run(line, failed, looks))

    def _plan(self, given: dict[str, Any], result: str) -> bool:
        """Whether the call was about the plan, which agents either rewrite whole or keep item by item."""
        if (items := plan_items(given)) is not None:
            self.tasks = {str(at): item for at, item in enumerate(items)}
        elif "subject" in given and "taskId" not in given and (number := _TASK_NUMBER.search(result[:40])):
            self.tasks[number[1]] = (f"#{number[1]} {given['subject']}", "pending")
        elif "taskId" in given:
            if task := self.tasks.get(str(given["taskId"])):
                self.tasks[str(given["taskId"])] = (task[0], str(given.get("status", task[1])))
        else:
            return False
        return True

    def _report(self, tool: str, given: dict[str, Any], result: str) -> None:
        if _is_report(result, asked="prompt" in given):
            subject = next((given[key] for key in ("description", "query", "url", "prompt") if key in given), "")
            name = tool.rpartition("__")[2]
            self.reports.append((self._shown(f"{name} {subject}", 100) + ": ", result))

    def notes(self) -> Iterator[Note]:
        for age, (path, names) in _aged(self.changed.items()):
            weight = 8.8 / (1 + age / 25)
            defined = [Piece(f"(defines {', '.join(names[-_MOST_NAMES:])})", weight / 2)] if names else []
            yield Note(Section.CHANGED, "", [Piece(path, weight), *defined], gaps=False)
        for age, path in _aged(path for path in self.read if path not in self.changed):
            yield Note(Section.READ, "", [Piece(path, 6.8 / (1 + age / 10))])
        for age, run in _aged(self.runs.values()):
            yield Note(Section.COMMANDS, "", [Piece(run.line, run.weight(age))])
        for age, (lead, text) in _aged(self.reports):
            found = sentences(relative(text, self.project))
            yield Note(Section.REPORTS, lead, weighed(found, merits_of(found), 4 / (1 + age / 12), half=400))
        still_open = [task for task in self.tasks.values() if task[1] not in _CLOSED]
        for at, (text, status) in enumerate(still_open):
            state = " (in progress)" if status == "in_progress" else ""
            yield Note(Section.OPEN, "", [Piece(clipped(text) + state, 9.2 / (1 + at / 20))])


def _is_report(result: str, asked: bool) -> bool:
    """An answer to a prompt, or other prose; not data, a page's outline or a program's output."""
    if len(result) < _SHORTEST_REPORT or result.lstrip().startswith(("{", "[")) or starts_with_wrapper(result):
        return False
    return asked or len(_FULL_STOP.findall(result[:_SAMPLE])) >= 2


def texts_in(value: Any, key: str = "", depth: int = 4) -> Iterator[tuple[str, str]]:
    """Each string in a call's arguments, with its key."""
    if isinstance(value, str):
        yield key, value
    elif depth and isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from texts_in(item, name, depth - 1)


def _newly_defined(arguments: str) -> list[str]:
    texts = list(texts_in(tools.arguments(arguments))) or [("", arguments)]
    old = "\n".join(text for key, text in texts if key in _OLD_KEYS)
    new = "\n".join(text for key, text in texts if key not in _OLD_KEYS)
    if tools.patched_paths(arguments):
        old, new = ("\n".join(re.findall(rf"^[{sign}].*", new, re.MULTILINE)) for sign in "-+")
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


def _aged(items: Iterable[_T]) -> Iterator[tuple[int, _T]]:
    listed = list(items)
    return zip(range(len(listed) - 1, -1, -1), listed, strict=True)
