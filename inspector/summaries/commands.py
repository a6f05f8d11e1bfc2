"""What the commands of a range came to: the state of its builds and tests, what failed, and what worked instead."""

import re
from dataclasses import dataclass, field

from inspector import tools
from inspector.context.deeds import Status, outcome_of, result_of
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
"""A command that replaces a failed one is among this many next commands."""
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
"""An output of no more lines than this is what the command was run to learn, such as a hash or a version."""
_ENDINGS = {Status.RUNNING: "was left running", Status.STOPPED: "was stopped"}
EDITED_SINCE = " (before later edits)"

Item = tuple[str, str]


@dataclass(eq=False)
class CommandRun:
    """One command, with its folder and its environment, and how it ended."""

    command: str
    subject: str
    status: Status
    gist: str
    """The line of its output that best says how it went."""
    edits: int
    """How many edits had been made before it."""
    jobs: list[ShellJob] = field(default_factory=list)
    """The builds, tests and servers that it ran, less those that have been run again since."""
    folder: str = ""

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def ending(self) -> str:
        if self.status is Status.SUCCEEDED:
            return self.gist or "succeeded"
        return ": ".join(filter(None, (_ENDINGS.get(self.status, "failed"), self.gist)))

    def not_covered(self, earlier: "CommandRun") -> list[ShellJob]:
        """The jobs of an earlier run that this one did not do again."""
        # A command stops at the first of its jobs that fails, so it says nothing of the others.
        is_clear = self.status is Status.SUCCEEDED or (self.failed and len(self.jobs) == 1)
        jobs = self.jobs if is_clear and self.folder == earlier.folder else []
        return [each for each in earlier.jobs if not any(job.covers(each) for job in jobs)]

    def speaks_for(self, earlier: "CommandRun") -> bool:
        """Whether it did all that an earlier run did, so that the earlier outcome is out of date."""
        if self.subject == earlier.subject:
            return earlier.failed or not shell.publishes(earlier.command) or self.gist == earlier.gist
        return bool(earlier.jobs) and not shell.publishes(earlier.command) and not self.not_covered(earlier)

    def outdates(self, subject: str) -> bool:
        """Whether it speaks for the command that an earlier summary lists under this subject."""
        command, _, folder = subject.removeprefix("`").rpartition("`")
        listed = CommandRun(command, subject, self.status, "", 0, jobs_in(command), folder.removeprefix(" in "))
        return self.speaks_for(listed)

    def replaces(self, failed: "CommandRun") -> bool:
        """Whether it is another way to do what a failed command tried. Fewer tests that pass are no such way."""
        words, others = (set(re.findall(r"[\w.-]+", run.command)) for run in (self, failed))
        if self.subject == failed.subject or len(words & others) < _SHARED_WORDS * len(words | others):
            return False
        if failed.jobs:
            return all(any(job.is_like(each) for job in self.jobs) for each in failed.jobs)
        return not self.jobs and _first_program(self.command) == _first_program(failed.command)


def run_of(context: Context, call: int, edits: int) -> CommandRun | None:
    """None for a call that only looks at files, or that did not run. Nothing that was cleared or cut is quoted."""
    text, project = context.content(call).text, context.session.project
    whole = tools.shell_command(text)
    command, outcome = shell.essence(whole), outcome_of(context, call)
    if not command or shell.only_looks(command) or outcome.status in (Status.REFUSED, Status.UNANSWERED):
        return None
    rows = [row for row in (outcome.row, result_of(context, call)) if row is not None]
    outputs = (_edges(context.content(row).text) for row in rows if context.states[row] == State.LIVE)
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
    return CommandRun(command, subject, status, quoted(gist, project, _LONGEST_GIST), edits, jobs, folder)


def quoted(text: str, project: str, most: int = 240) -> str:
    """A command, a path or a line of output, on one line and without the values of secrets."""
    return one_line(without_secrets(relative(text[: most * 8], project)), most)


def _edges(output: str) -> str:
    output = from_json_fields(output)
    return output if len(output) <= 2 * _MOST_READ else f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"


def cause_in(output: str, is_edit: bool = False) -> str:
    """The line of a failed call's output that best says why. A command ends with it, and an edit opens with it."""
    prose = _prose_in(output)
    return failure_line("\n".join(prose), flagged=False, quotes=False) or "".join(prose[:1] if is_edit else prose[-1:])


def _verdict_in(output: str, is_doubtful: bool, is_job: bool) -> str:
    """The line that sums an output up. Without one, the last line serves only if it is an answer or all we have."""
    prose = _prose_in(output)
    verdicts = [line for line in prose if _VERDICT.search(line) and not _NOTHING_FAILED.fullmatch(line)]
    calm = [line for line in prose if "warning:" not in line]
    is_answer = not is_job and len(prose) <= _LONGEST_ANSWER
    return "".join((verdicts or (calm if is_doubtful or is_answer else []))[-1:])


def _prose_in(output: str) -> list[str]:
    """The lines of an output that are neither data, nor its wrapper, nor the echo of a command."""
    lines = (line.strip("= \t") for line in _MARKUP.sub("", output).splitlines())
    prose = (line for line in lines if re.search(r"\w", line) and not starts_with_wrapper(line))
    return [line for line in prose if not _DATA_OR_ECHO.match(line)]


class Runs:
    """The runs whose outcome still stands, oldest first."""

    def __init__(self) -> None:
        self.standing: list[CommandRun] = []
        self._newest: list[CommandRun] = []
        self._detours: dict[str, str] = {}

    def add(self, run: CommandRun) -> None:
        if run.status is Status.SUCCEEDED and (replaced := self._replaced_by(run)):
            self._detours[replaced.subject] = f"{replaced.ending}. What worked: {run.subject}"
            self.standing = [each for each in self.standing if each is not replaced]
        if run.status is Status.SUCCEEDED:
            self._detours.pop(run.subject, None)
        self.standing = [each for each in self.standing if not run.speaks_for(each)]
        for each in self.standing:
            each.jobs = run.not_covered(each)
        self.standing.append(run)
        self._newest = [*self._newest[-_OUTDATED_AFTER:], run]

    def _replaced_by(self, run: CommandRun) -> CommandRun | None:
        """The failed command that this one puts right. With no edit between them, the fault was in the command."""
        failed = (each for each in reversed(self._newest[-_SOON:]) if each.failed and each.edits == run.edits)
        return next((each for each in failed if each in self.standing and run.replaces(each)), None)

    def start_turn(self) -> None:
        """A failure that the agent worked on from, in a turn that is over, is not the present state."""
        self._newest = self._newest[-1:]

    def detours(self) -> list[Item]:
        return list(self._detours.items())[-_NEWEST_DETOURS:]

    def jobs(self, edits: int) -> list[Item]:
        """Of each job the newest run, and the widest, and any recent failure. `edits` is how many were made in all."""
        chosen = [run for run in self._newest if run.failed and run.jobs]
        for name in {job.name for run in self.standing for job in run.jobs}:
            scopes = {run: len(job.scope) for run in self.standing[::-1] for job in run.jobs if job.name == name}
            newest, widest = next(iter(scopes)), min(scopes, key=scopes.__getitem__)
            chosen += [newest, widest]
        # An old failure that edits have followed is more likely mended than not.
        chosen = [run for run in chosen if not run.failed or run.edits == edits or run in self._newest]
        runs = [run for run in self.standing if run in chosen][-_NEWEST_JOBS:]
        return [(run.subject, run.ending + (EDITED_SINCE if run.edits < edits else "")) for run in runs]

    def published(self) -> list[Item]:
        """A commit is named by the line that git printed, which holds its branch, its hash and its subject."""
        runs = (run for run in self.standing if run.status is Status.SUCCEEDED and shell.publishes(run.command))
        return [(run.gist, "") if _COMMIT.match(run.gist) else (run.subject, run.ending) for run in runs]

    def others(self) -> list[Item]:
        """The newest of the commands that no other list holds, and whatever was left running."""
        runs = [run for run in self.standing if not run.jobs and not _is_routine(run) and run is not self._failure]
        runs = [run for run in runs if not run.failed or run in self._newest]
        kept = [run for run in runs if run in runs[-_NEWEST_OTHERS:] or run.status is Status.RUNNING]
        return [(run.subject, run.ending) for run in kept]

    def failure(self, edits: int) -> list[Item]:
        run = self._failure
        if run is None:
            return []
        return [(run.subject, (run.gist or "failed") + (EDITED_SINCE if run.edits < edits else ""))]

    @property
    def _failure(self) -> CommandRun | None:
        """The newest failure, if it is recent and nothing has put it right. A job's failure is listed with the jobs."""
        return next((run for run in self._newest[::-1] if run.failed and not run.jobs and run in self.standing), None)


def _first_program(command: str) -> str:
    return next((base_name(step.program) for step in shell.simple_commands(command)), "")


def _is_routine(run: CommandRun) -> bool:
    """Whether it worked, and either another list tells what came of it, or it only looked something up."""
    if run.status is not Status.SUCCEEDED:
        return False
    is_lookup = not run.gist and _LOOKS_UP.search(run.command) is not None
    steps = shell.simple_commands(run.command)
    is_chore = all(step.program in _CHORES or step.has_input for step in steps)
    return is_lookup or is_chore or shell.publishes(run.command)
