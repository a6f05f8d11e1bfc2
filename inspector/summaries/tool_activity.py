"""This module builds a summary's lists from a range's tool calls: what is done, what failed last and what is open."""

import re
from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from inspector import tools
from inspector.context.deeds import Status, files_of, outcome_of, purpose_of, tool_of
from inspector.context.view import Context
from inspector.model.message import State
from inspector.summaries.commands import Runs, cause_in, quoted, run_of
from inspector.text.for_models import OMISSION
from inspector.text.wording import escape_controls, one_line, plural
from inspector.tools import Purpose, shell
from inspector.tools.changes import GAP, OLD_AND_NEW_KEYS, WHOLE_FILE_KEYS, changes, holds_patch
from inspector.tools.output import from_json_fields
from inspector.tools.paths import base_name, is_absolute, is_project_code, is_prose, joined
from inspector.tools.plans import TodoItem, plan_items

_DEFINED = re.compile(
    r"\b(?:def|defp|class|func(?: \([^()]{1,60}\))?|function|fn|struct|interface|enum|type) (\w{4,})"
    r"(?: ?[({<:=]| (?:struct|interface|extends|implements)\b)"
)
_OLD_KEYS = {old for old, _ in OLD_AND_NEW_KEYS}
_NEW_KEYS = {*(new for _, new in OLD_AND_NEW_KEYS), *WHOLE_FILE_KEYS}
_TASK_NUMBER = re.compile(r"#(\w+)")
_MOST_NAMES, _MOST_EDITS, _MOST_DONE = 10, 30, 4
_SHORT_STATUS = re.compile(r"git status(?: -[\w=-]+)* (?:-s|--short|--porcelain)[\w= -]*(?:$|[;&\n])")
_UNTRACKED = re.compile(r"^\?\? (.+)", re.MULTILINE)
_COMMANDS_AFTER_A_FAILED_EDIT = 5


class Topic(StrEnum):
    """A `Topic` is the heading of one list in a built-in summary. The lists are written in this order.

    A later summary recognises these headings when it takes in an earlier one.
    """

    READ = "Files read:"
    CHANGED = "Files changed:"
    REMOVED = "Files removed:"
    UNTRACKED = "Not tracked by git when last checked:"
    NAMES = "Other names in the edits of:"
    DONE = "Done in the plan:"
    PUBLISHED = "Commits and branches:"
    DETOURS = "Commands that failed, and what worked instead:"
    JOBS = "Last builds, tests and servers:"
    COMMANDS = "Latest commands:"
    FAILURE = "Failed last:"
    OPEN = "Still open in the plan:"
    NEXT = "In the middle of a turn:"


class ToolActivity:
    """A `ToolActivity` collects what a range's tool calls did, as the items of a summary's lists.

    `items` maps each topic to its subjects and their remarks, with the newest last. Call `add` for each tool call, and
    then `finish` to complete the lists.
    """

    def __init__(self, project: str) -> None:
        self._project = project
        self.items: dict[Topic, dict[str, str]] = {topic: {} for topic in Topic}
        self.written: deque[tuple[str, str]] = deque(maxlen=_MOST_EDITS)
        """`written` holds the file names and the new text of each of the newest edits."""
        self._runs, self._edits = Runs(), 0
        self._failed_paths: set[str] = set()
        """`_failed_paths` holds the files of the edit that failed last, until one of them is edited."""
        self._since_failure = 0
        """`_since_failure` is how many commands have run since the failure that `items` holds."""

    def note(self, topic: Topic, subject: str, remark: str = "") -> None:
        """Add an item to the end of a topic's list, replacing any earlier item with the same subject."""
        self.items[topic].pop(subject, None)
        self.items[topic][subject] = remark

    def add(self, context: Context, call: int) -> None:
        """Record what the tool call in this row did, unless it was refused or its result is no longer sent."""
        result = context.ledger.partners.get(call)
        if result is None or not context.is_sent[result]:
            return
        status, arguments = outcome_of(context, call).status, context.content(call).text
        if status is Status.REFUSED:
            return
        purpose, failed = tools.purpose(context.message(call).tool), status is Status.FAILED
        if context.states.item(call) == State.LIVE or purpose_of(context, call) is Purpose.EDIT:
            self._touch(context, call)
        if purpose_of(context, call) is Purpose.EDIT:
            self._edit(
                tool_of(context, call),
                arguments,
                cause_in(context.content(result).text, is_edit=True) if failed else None,
            )
        elif purpose is Purpose.COMMAND:
            self._command(context, call, failed)
        elif purpose is Purpose.READ and not failed:
            self._files(Topic.READ, tools.files_named(arguments))
        elif purpose is not Purpose.SEARCH and not failed:
            self._plan(arguments, context.content(result).text)

    def start_turn(self) -> None:
        """Note that a new turn has begun, and forget a failure that the agent had already moved on from."""
        self._runs.start_turn()
        if self._since_failure:
            self.items[Topic.FAILURE] = {}

    def finish(self) -> None:
        """Complete the lists: add the outcomes of the commands, and remove what another list has made needless."""
        items, runs = self.items, self._runs
        of_commands = {
            Topic.PUBLISHED: runs.published(),
            Topic.DETOURS: runs.detours(),
            Topic.JOBS: runs.jobs(self._edits),
            Topic.COMMANDS: runs.others(),
            Topic.FAILURE: runs.failure(self._edits),
        }
        for topic, found in of_commands.items():
            for subject, remark in found:
                self.note(topic, subject, remark)
        read = [path for path in items[Topic.READ] if path not in items[Topic.CHANGED]]
        # A list that is too long keeps its end, which is the place for the project's own files.
        items[Topic.READ] = dict.fromkeys(sorted(read, key=lambda path: not is_absolute(path)), "")
        own = [*items[Topic.CHANGED], *items[Topic.REMOVED]]
        others = (path for path in items[Topic.UNTRACKED] if not any(f"{each}/".startswith(path) for each in own))
        items[Topic.UNTRACKED] = dict.fromkeys(others, "")
        if len(items[Topic.DONE]) > _MOST_DONE and not items[Topic.OPEN]:
            items[Topic.DONE] = {f"All {plural(len(items[Topic.DONE]), 'step')} are done.": ""}

    def _shown(self, text: str) -> str:
        return quoted(text, self._project)

    def _touch(self, context: Context, call: int) -> None:
        """Update the lists of read, changed and removed files with what a tool call changed or removed."""
        changed, removed = files_of(context, [call])
        for path in map(self._shown, removed):
            for topic in (Topic.READ, Topic.CHANGED):
                others = self.items[topic].items()
                self.items[topic] = {each: names for each, names in others if not f"{each}/".startswith(f"{path}/")}
            if not is_absolute(path):
                self.note(Topic.REMOVED, path)
        self._files(Topic.CHANGED, changed)
        self._edits += any(map(is_project_code, changed))

    def _files(self, topic: Topic, paths: Iterable[str], names: Iterable[str] = ()) -> None:
        for path in map(self._shown, paths):
            known = self.items[topic].get(path, "").removeprefix("defines ").split(", ")
            listed = ", ".join(list(dict.fromkeys(filter(None, [*known, *names])))[-_MOST_NAMES:])
            self.note(topic, path, listed and f"defines {listed}")
            if topic is Topic.CHANGED:
                self.items[Topic.REMOVED].pop(path, None)

    def _edit(self, tool: str, arguments: str, failure: str | None) -> None:
        paths = [self._shown(path) for path in tools.files_named(arguments)]
        if failure is not None:
            self.items[Topic.FAILURE] = {f"The edit of {self._shown(', '.join(paths))}": self._shown(failure)}
            self._failed_paths, self._since_failure = set(paths), 0
            return
        if self._failed_paths.intersection(paths):
            self.items[Topic.FAILURE], self._failed_paths = {}, set()
        old, new = _old_and_new(tool, arguments)
        paths = [path for path in paths if path in self.items[Topic.CHANGED]]
        if len(paths) == 1 and not is_prose(paths[0]):
            self._files(Topic.CHANGED, paths, _newly_defined(old, new))
        if paths:
            self.written.append((self._shown(", ".join(map(base_name, paths))), new))

    def _command(self, context: Context, call: int, failed: bool) -> None:
        text, output = context.content(call).text, context.content(context.ledger.partners[call]).text
        command = tools.shell_command(text)
        if not failed:
            self._files(Topic.READ, shell.files_read(command))
            self._git(command, tools.folder(text), output)
        if (run := run_of(context, call, self._edits)) is None:
            return
        self._runs.add(run)
        self._since_failure += 1
        # An agent whose edit is refused often makes the same change with a script.
        if not (failed or run.jobs) and any(base_name(path) in command for path in self._failed_paths):
            self.items[Topic.FAILURE], self._failed_paths = {}, set()
        if self._since_failure > _COMMANDS_AFTER_A_FAILED_EDIT:
            self.items[Topic.FAILURE], self.items[Topic.COMMANDS] = {}, {}
        # What an earlier summary says of the same command or job is out of date.
        for topic in (Topic.JOBS, Topic.COMMANDS, Topic.FAILURE):
            self.items[topic] = {
                subject: remark for subject, remark in self.items[topic].items() if not run.outdates(subject)
            }

    def _git(self, command: str, folder: str, output: str) -> None:
        """Update the list of untracked files from a `git status` or `git add` that ran in the project's folder.

        Untracked files that the agent did not make are the ones that it must keep out of a commit.
        """
        if joined(self._project, folder, shell.first_folder(command)) != joined(self._project):
            return
        if _SHORT_STATUS.search(command):
            paths = _UNTRACKED.findall(from_json_fields(output))
            self.items[Topic.UNTRACKED] = dict.fromkeys(map(self._shown, paths), "")
        elif "git add" in command:
            words = set(command.split())
            takes_all = bool(words & {".", "-A", "--all"})
            left = (path for path in self.items[Topic.UNTRACKED] if not {path, path.rstrip("/")} & words)
            self.items[Topic.UNTRACKED] = {} if takes_all else dict.fromkeys(left, "")

    def _plan(self, arguments: str, answer: str) -> None:
        """Update the lists of open and done steps from a tool call that rewrites the to-do list or changes a task."""
        given: dict[str, Any] = tools.arguments(arguments)
        if rewrites_plan(arguments):
            self.items[Topic.DONE], self.items[Topic.OPEN] = {}, {}
            for item in plan_items(arguments):
                self._task(item._replace(text=self._shown(item.text)))
        elif "taskId" in given and "status" in given:
            tasks = [*self.items[Topic.OPEN], *self.items[Topic.DONE]]
            for task in (task for task in tasks if task.startswith(f"#{given['taskId']} ")):
                self._task(TodoItem(task, str(given["status"])))
        elif "subject" in given and (number := _TASK_NUMBER.search(answer[:40])):
            if not self.items[Topic.OPEN]:
                self.items[Topic.DONE] = {}  # A task that follows a finished plan starts another.
            self._task(TodoItem(self._shown(f"#{number[1]} {given['subject']}"), "pending"))

    def _task(self, item: TodoItem) -> None:
        self.items[Topic.DONE].pop(item.text, None)
        if item.is_done or item.status in ("cancelled", "deleted"):
            self.items[Topic.OPEN].pop(item.text, None)
        else:
            self.items[Topic.OPEN][item.text] = "in progress" if item.status == "in_progress" else ""
        if item.is_done:
            self.note(Topic.DONE, item.text)


def rewrites_plan(arguments: str) -> bool:
    """Return whether a tool call's arguments give the whole to-do list anew, which may be an empty one."""
    given = tools.arguments(arguments)
    return isinstance(given.get("todos", given.get("plan")), list)


def written_by(context: Context, call: int) -> tuple[str, str] | None:
    """Return the path and the new text of a successful file edit, or None for any other tool call.

    The path is spelled as the call spelled it, which is how the next edit must spell it too.
    """
    result = context.ledger.partners.get(call)
    if result is None or not context.is_sent[result] or purpose_of(context, call) is not Purpose.EDIT:
        return None
    arguments = context.content(call).text
    paths, new = tools.files_named(arguments), _old_and_new(tool_of(context, call), arguments)[1].strip("\n")
    if not (paths and new.strip()) or outcome_of(context, call).status is not Status.SUCCEEDED:
        return None
    return one_line(", ".join(paths), 400), escape_controls(new).rstrip()


def _old_and_new(tool: str, arguments: str) -> tuple[str, str]:
    """Return the text that an edit removed and the text that it put in.

    A patch's lines keep their `-` and `+` signs.
    """
    if holds_patch(tool, arguments):
        lines = [line for file in changes(tool, arguments) for line in (GAP, *file.lines)]
        old, new = ("\n".join(line for line in lines if line.startswith(signs)) for signs in ("-", ("+", GAP)))
        return old, re.sub(r"(?m)^@@.*(?:\n@@.*)*", OMISSION, new).removeprefix(OMISSION)
    texts = list(tools.strings_in(tools.arguments(arguments)))
    return (
        "\n".join(text for key, text in texts if key in _OLD_KEYS),
        f"\n{OMISSION}\n".join(text for key, text in texts if key in _NEW_KEYS),
    )


def _newly_defined(old: str, new: str) -> list[str]:
    known = set(_DEFINED.findall(old))
    return [name for name in _DEFINED.findall(new) if name not in known]
