"""This module sums up a range's shell commands: how builds and tests stand, what failed, and what worked instead."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

from inspector import tools
from inspector.context.deeds import Status, outcome_of, result_of
from inspector.context.row_cache import cached_per_context
from inspector.context.view import Context
from inspector.model.message import State
from inspector.text.names import without_secrets
from inspector.text.wording import one_line
from inspector.tools import shell
from inspector.tools.failures import failure_line
from inspector.tools.jobs import ShellJob, jobs_in
from inspector.tools.output import from_json_fields, starts_with_wrapper
from inspector.tools.paths import base_name, joined, relative

_MOST_READ, _LONGEST_COMMAND, _LONGEST_JOB, _LONGEST_GIST = 4000, 140, 260, 120
_NEWEST_OTHERS, _NEWEST_JOBS, _NEWEST_DETOURS = 5, 8, 4
_SOON = 4
"""A command can count as the replacement for a failed one only if it is among this many next commands."""
_OUTDATED_AFTER = 5
"""A failure that this many commands have followed is no longer what the agent is dealing with."""
_SHARED_WORDS = 0.4
_MARKUP = re.compile(r"</?(?:tool_use_error|output)>|\x1b\[[\d;]*m|^<(\w+)>.*</\1>$|^</?task-notification>", re.M)
_COMMIT = re.compile(r"^\[\S+ (?:\(\S+\) )?[0-9a-f]{7,}\] ")
_VERDICT = re.compile(
    rf"{_COMMIT.pattern}|\b\d+ (?:pass(?:ed|ing)?|fail(?:ed|ing)?|issues|failures|errors)\b|^https?://\S+$"
    r"|https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0)|^(?:ok|OK|PASS|BUILD SUCCESS\w*)\b"
)
_NOTHING_FAILED = re.compile(r"0 fail(?:ed|ing)?")
_DATA_OR_ECHO = re.compile(r'[{"]|\[[{"]|(?:\[[\w:-]+\] )?[$>] |SESSION_ID=|Command .{0,80}background')
_LOOKS_UP = re.compile(r"\bgh (?:api|\w+ (?:view|diff|list|checks|status))\b|\bhelp\b")
_CHORES = {"git add", "git rm", "git mv", "git status", "git diff", "rm", "mv", "mkdir", "chmod", "echo", "cd"}
_LONGEST_ANSWER = 3
"""An output of at most this many lines is taken to be what the command was run to learn, such as a version."""
_ENDINGS = {Status.RUNNING: "was left running", Status.STOPPED: "was stopped"}
EDITED_SINCE = " (before later edits)"

Item = tuple[str, str]
"""An `Item` is one entry of a list in a summary: its subject, and a remark on that subject, which may be empty."""


@dataclass(eq=False)
class CommandRun:
    """A `CommandRun` is one run of a shell command, with its folder and how it ended."""

    command: str
    subject: str
    """`subject` is the command and its folder as a summary shows them."""
    status: Status
    gist: str
    """`gist` is the line of the command's output that best says how it went."""
    edits: int
    """`edits` is how many edits of the project's code had been made before the command ran."""
    jobs: list[ShellJob] = field(default_factory=list)
    """`jobs` lists the builds, tests and servers that the command ran, except those that have been run again since."""
    folder: str = ""

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def ending(self) -> str:
        """Return how the command ended, in the words that a summary shows."""
        if self.status is Status.SUCCEEDED:
            return self.gist or "succeeded"
        return ": ".join(filter(None, (_ENDINGS.get(self.status, "failed"), self.gist)))

    def not_covered(self, earlier: "CommandRun") -> list[ShellJob]:
        """Return the builds, tests and servers of an earlier run that this run did not do again."""
        # A command stops at the first of its jobs that fails, so it says nothing of the others.
        is_clear = self.status is Status.SUCCEEDED or (self.failed and len(self.jobs) == 1)
        jobs = self.jobs if is_clear and self.folder == earlier.folder else []
        return [each for each in earlier.jobs if not any(job.covers(each) for job in jobs)]

    def speaks_for(self, earlier: "CommandRun") -> bool:
        """Return whether this run did all that an earlier run did, so that the earlier outcome is out of date."""
        if self.subject == earlier.subject:
            return earlier.failed or not shell.publishes(earlier.command) or self.gist == earlier.gist
        return (
            bool(earlier.jobs and self.jobs) and not self.not_covered(earlier) and not shell.publishes(earlier.command)
        )

    def outdates(self, subject: str) -> bool:
        """Return whether this run makes out of date the command that an earlier summary lists under this subject."""
        command, _, folder = subject.removeprefix("`").rpartition("`")
        listed = CommandRun(command, subject, self.status, "", 0, jobs_in(command), folder.removeprefix(" in "))
        return self.speaks_for(listed)

    def replaces(self, failed: "CommandRun") -> bool:
        """Return whether this run is another way to do what a failed command tried.

        Running fewer tests does not count.
        """
        words, others = (set(re.findall(r"[\w.-]+", run.command)) for run in (self, failed))
        if self.subject == failed.subject or len(words & others) < _SHARED_WORDS * len(words | others):
            return False
        if failed.jobs:
            return all(any(job.is_like(each) for job in self.jobs) for each in failed.jobs)
        return not self.jobs and _first_program(self.command) == _first_program(failed.command)


def run_of(context: Context, call: int, edits: int) -> CommandRun | None:
    """Return the command that a tool call ran and how it ended, or None if it only looked at files or did not run.

    No output that was cleared or cut is quoted.
    """
    run = _run_of(context, call)
    return run and replace(run, edits=edits)


@cached_per_context
def _run_of(context: Context, call: int) -> CommandRun | None:
    text, project = context.content(call).text, context.session.project
    whole = tools.shell_command(text)
    command = shell.essence(whole)
    if not command or shell.only_looks(command):
        return None
    if (outcome := outcome_of(context, call)).status in (Status.REFUSED, Status.UNANSWERED):
        return None
    rows = [row for row in (outcome.row, result_of(context, call)) if row is not None]
    outputs = (_edges(context.content(row).text) for row in rows if context.states.item(row) == State.LIVE)
    status, jobs = outcome.status, jobs_in(command)
    if status is Status.FAILED:
        gist = next(filter(None, map(cause_in, outputs)), "")
    elif shell.ends_by_showing(command) and not jobs:
        gist = ""
    else:
        # Where a pipe hides the exit status, only the output can tell how a job went.
        is_doubtful = bool(jobs) and shell.hides_status(whole)
        gist = next(filter(None, (_verdict_in(output, is_doubtful, bool(jobs)) for output in outputs)), "")
    folder = relative(joined(project, tools.folder(text), shell.first_folder(whole)) + "/", project).rstrip("/")
    folder = "" if folder == "." else folder
    shown = quoted(shell.as_one_line(command), project, _LONGEST_JOB if jobs else _LONGEST_COMMAND)
    subject = f"`{shown}` in {quoted(folder, project)}" if folder else f"`{shown}`"
    return CommandRun(command, subject, status, quoted(gist, project, _LONGEST_GIST), 0, jobs, folder)


@lru_cache(maxsize=256)
def quoted(text: str, project: str, most: int = 240) -> str:
    """Return a command, a path or a line of output as a summary shows it: on one short line, and without secrets."""
    return one_line(without_secrets(relative(text[: most * 8], project)), most)


def _edges(output: str) -> str:
    """Return an output without its JSON wrapping and, if the output is long, without its middle."""
    output = from_json_fields(output)
    return output if len(output) <= 2 * _MOST_READ else f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"


def cause_in(output: str, is_edit: bool = False) -> str:
    """Return the line of a failed tool call's output that best says why it failed.

    If no line looks like an error, that is the last line for a command, and the first line for an edit.
    """
    prose = _prose_in(output)
    return failure_line("\n".join(prose), flagged=False, quotes=False) or "".join(prose[:1] if is_edit else prose[-1:])


def _verdict_in(output: str, is_doubtful: bool, is_job: bool) -> str:
    """Return the line that sums up a command's output, such as "12 passed", or an empty string.

    If there is no such line, the last line serves when the output is a short answer or the exit status is in doubt.
    """
    prose = _prose_in(output)
    verdicts = [line for line in prose if _VERDICT.search(line) and not _NOTHING_FAILED.fullmatch(line)]
    calm = [line for line in prose if "warning:" not in line]
    is_answer = not is_job and len(prose) <= _LONGEST_ANSWER
    return "".join((verdicts or (calm if is_doubtful or is_answer else []))[-1:])


def _prose_in(output: str) -> list[str]:
    """Return the lines of an output that are neither data, nor the tool's wrapper, nor the echo of a command."""
    lines = (line.strip("= \t") for line in _MARKUP.sub("", output).splitlines())
    prose = (line for line in lines if re.search(r"\w", line) and not starts_with_wrapper(line))
    return [line for line in prose if not _DATA_OR_ECHO.match(line)]


class Runs:
    """`Runs` collects a range's shell commands in order, and keeps those whose outcome no later run has outdated."""

    def __init__(self) -> None:
        self.standing: dict[CommandRun, None] = {}
        """`standing` has as its keys the runs that are not outdated, oldest first."""
        self._by_word: dict[str, set[CommandRun]] = defaultdict(set)
        """`_by_word` indexes the standing runs by their subject, and by each word in the scope of a job of theirs."""
        self._newest: list[CommandRun] = []
        self._detours: dict[str, str] = {}

    def add(self, run: CommandRun) -> None:
        if run.status is Status.SUCCEEDED and (replaced := self._replaced_by(run)):
            self._detours[replaced.subject] = f"{replaced.ending}. What worked: {run.subject}"
            del self.standing[replaced]
        if run.status is Status.SUCCEEDED:
            self._detours.pop(run.subject, None)
        for each in self._within_reach_of(run):
            if run.speaks_for(each):
                del self.standing[each]
            else:
                each.jobs = run.not_covered(each)
        self.standing[run] = None
        for word in {run.subject}.union(*(job.scope for job in run.jobs)):
            self._by_word[word].add(run)
        self._newest = [*self._newest[-_OUTDATED_AFTER:], run]

    def _within_reach_of(self, run: CommandRun) -> set[CommandRun]:
        """Return the standing runs that a run could outdate, so that a long range does not compare every pair."""
        if any(not job.scope for job in run.jobs):
            return {each for each in self.standing if each.jobs or each.subject == run.subject}
        # A job covers only those whose scope has all its words, so its rarest word finds them all.
        words = [run.subject, *(min(job.scope, key=lambda word: len(self._by_word[word])) for job in run.jobs)]
        for word in words:
            self._by_word[word] = set(filter(self.standing.__contains__, self._by_word[word]))
        return set().union(*map(self._by_word.__getitem__, words))

    def _replaced_by(self, run: CommandRun) -> CommandRun | None:
        """Return the recent failed command that this run puts right, or None.

        No edit may lie between the two, as only then was the fault in the command itself.
        """
        failed = (each for each in reversed(self._newest[-_SOON:]) if each.failed and each.edits == run.edits)
        return next((each for each in failed if each in self.standing and run.replaces(each)), None)

    def start_turn(self) -> None:
        """Note that a new turn has begun, after which only the very last command still counts as recent.

        A failure that the agent moved on from, in a turn that is over, is not the present state of the work.
        """
        self._newest = self._newest[-1:]

    def detours(self) -> list[Item]:
        """Return list items for the newest failed commands, each with the command that then worked in its place."""
        return list(self._detours.items())[-_NEWEST_DETOURS:]

    def jobs(self, edits: int) -> list[Item]:
        """Return list items for the newest and the broadest run of each build, test and server, and recent failures.

        `edits` is how many edits were made in the whole range, which shows the runs that edits have followed.
        """
        chosen = [run for run in self._newest if run.failed and run.jobs]
        for name in {job.name for run in self.standing for job in run.jobs}:
            scopes = {run: len(job.scope) for run in reversed(self.standing) for job in run.jobs if job.name == name}
            newest, widest = next(iter(scopes)), min(scopes, key=scopes.__getitem__)
            chosen += [newest, widest]
        # An old failure that edits have followed is more likely mended than not.
        chosen = [run for run in chosen if not run.failed or run.edits == edits or run in self._newest]
        runs = [run for run in self.standing if run in chosen][-_NEWEST_JOBS:]
        return [(run.subject, run.ending + (EDITED_SINCE if run.edits < edits else "")) for run in runs]

    def published(self) -> list[Item]:
        """Return list items for the successful commands that made commits, branches, pushes or pull requests.

        A commit is named by the line that git printed, which holds its branch, its hash and its subject.
        """
        runs = (run for run in self.standing if run.status is Status.SUCCEEDED and shell.publishes(run.command))
        return [(run.gist, "") if _COMMIT.match(run.gist) else (run.subject, run.ending) for run in runs]

    def others(self) -> list[Item]:
        """Return list items for the newest commands that no other list holds, and for any that were left running."""
        runs = [run for run in self.standing if not run.jobs and not _is_routine(run) and run is not self._failure]
        runs = [run for run in runs if not run.failed or run in self._newest]
        kept = [run for run in runs if run in runs[-_NEWEST_OTHERS:] or run.status is Status.RUNNING]
        return [(run.subject, run.ending) for run in kept]

    def failure(self, edits: int) -> list[Item]:
        """Return a list item for the newest failed command that nothing has put right, or an empty list."""
        run = self._failure
        if run is None:
            return []
        return [(run.subject, (run.gist or "failed") + (EDITED_SINCE if run.edits < edits else ""))]

    @property
    def _failure(self) -> CommandRun | None:
        """Return the newest recent failure that nothing has put right. A failed build or test is left to `jobs`."""
        return next((run for run in self._newest[::-1] if run.failed and not run.jobs and run in self.standing), None)


def _first_program(command: str) -> str:
    return next((base_name(step.program) for step in shell.simple_commands(command)), "")


def _is_routine(run: CommandRun) -> bool:
    """Return whether a command is not worth listing: it worked, and was a lookup or a chore, or another list has it."""
    if run.status is not Status.SUCCEEDED:
        return False
    is_lookup = not run.gist and _LOOKS_UP.search(run.command) is not None
    steps = shell.simple_commands(run.command)
    is_chore = all(step.program in _CHORES or step.has_input for step in steps)
    return is_lookup or is_chore or shell.publishes(run.command)
