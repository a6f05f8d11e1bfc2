"""This module finds the jobs in a shell command, which are the steps that build, test, check or serve a project."""

import re
from typing import NamedTuple

from inspector.tools import shell
from inspector.tools.paths import base_name

_JOB = re.compile(
    r"(?:[\w-]*[:_-])?(?:tests?|e2e|spec|bench|lint|vet|check|typecheck|clippy|build|compile|package|generate|migrate"
    r"|serve|server|runserver|dev|start|up|preview)(?:[:_-][\w:-]*)?(?:\.(?:sh|py|js|ts|ps1))?"
    r"|pytest|unittest|tox|nox|jest|vitest|mocha|playwright|rspec|phpunit|bats|ctest|mypy|pyright|ruff|eslint|tsc"
    r"|shellcheck|make|cmake|ninja|gradlew?|mvnw?|xcodebuild|gcc|clang|uvicorn|gunicorn|http\.server|vite|hugo"
)
_NO_RUNNERS = {"test", "gh", "mkdir", "rm", "cp", "mv", "kill", "pkill", "lsof", "ps", "curl", "chmod", "touch", "for"}
_EVERYTHING = {".", "./...", "--all", "--workspace", "run"}
_ONLY_FOR_SHOW = re.compile(r"-[vqsx]+|--(?:verbose|quiet|silent|no-color|tb=.*|timeout=.*)|-(?:count|timeout)=.*")
_MOST_WORDS_BEFORE = 7


class ShellJob(NamedTuple):
    """A `ShellJob` is one build, test, check or server that a shell command runs, such as `go test ./api`."""

    name: str
    """`name` is the word that names the job, after the word that runs it if there is one, such as `go test`."""
    scope: frozenset[str]
    """`scope` holds the arguments that narrow the job, such as a folder or the name of a test."""

    def covers(self, other: "ShellJob") -> bool:
        """Return whether a run of this job does all that a run of the other job does."""
        has_all_parts = self.name.endswith(" lint") and other.name.startswith(f"{self.name}:")
        return (self.name in (other.name, f"{other.name}:fix") or has_all_parts) and self.scope <= other.scope

    def is_like(self, other: "ShellJob") -> bool:
        """Return whether this is the same job as the other and no narrower, ignoring its runner and its options."""
        narrowing = {word for word in self.scope - other.scope if not word.startswith("-")}
        return self.name.split()[-1] == other.name.split()[-1] and not narrowing


def jobs_in(command: str) -> list[ShellJob]:
    """Return the builds, tests, checks and servers that a shell command runs, in order."""
    return [job for step in shell.simple_commands(command) if (job := _job_of(step))]


def _job_of(step: shell.SimpleCommand) -> ShellJob | None:
    if step.program in _NO_RUNNERS or step.program.startswith("git") or shell.only_looks(step.program):
        return None
    if {"--help", "--version"} & set(step.words):
        return None
    words = [word for word in (step.program, *step.words) if word not in _EVERYTHING]
    words = [word for word in words if not _ONLY_FOR_SHOW.fullmatch(word)]
    for at, word in enumerate(words[:_MOST_WORDS_BEFORE]):
        # `make test` is a test, and `./cmd/server` is only what some other job is given.
        is_followed = word == "make" and any(map(_JOB.fullmatch, words[at + 1 : at + 2]))
        if not word.startswith("-") and not is_followed and _JOB.fullmatch(base_name(word)):
            runner = [each for each in words[:at] if not each.startswith("-")][-1:]
            return ShellJob(" ".join(map(base_name, [*runner, word])), frozenset(words[at + 1 :]))
    return None
