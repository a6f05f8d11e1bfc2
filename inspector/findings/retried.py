"""This rule finds tool calls that failed, and then worked when they were tried again."""

import re
from collections.abc import Iterator, Sequence

from inspector import tools
from inspector.findings.exchanges import Exchange
from inspector.findings.finding import Finding, FindingKind
from inspector.model.message import State

# A corrected call follows closely; anything later that only looks alike is other work.
_SOON = 4
_SHARED_WORDS = 0.6
_BULKY_ARGUMENTS = 150


def retried_failures(exchanges: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield a finding for each failed tool call that a later, equal or corrected call made good."""
    next_success: dict[tuple[str, str, str], Exchange] = {}
    for at in reversed(range(len(exchanges))):
        attempt = exchanges[at]
        # A script is compared by its whole text, because it is more than the commands in it.
        key = (attempt.tool, attempt.folder, (attempt.command if attempt.arguments else "") or attempt.request)
        if attempt.succeeded:
            next_success[key] = attempt
        elif attempt.failed:
            corrected = (later for later in exchanges[at + 1 : at + 30] if _corrects(later, attempt))
            if retry := next(corrected, None) or next_success.get(key):
                yield _finding(attempt, retry)


def _corrects(later: Exchange, failure: Exchange) -> bool:
    """Return whether a later tool call is a successful correction of a failed one.

    Only a similar edit, or the same call with more arguments, counts. A changed command asks another question.
    """
    if later.tool != failure.tool or not later.succeeded or not 0 < later.first_call - failure.first_call <= _SOON:
        return False
    if failure.purpose is tools.Purpose.EDIT:
        words, again = (set(re.findall(r"\w+", _change(each))) for each in (failure, later))
        alike = len(words & again) >= _SHARED_WORDS * len(words | again)
        return alike and tools.files_named(later.request) == tools.files_named(failure.request)
    given = failure.arguments
    return bool(given) and not failure.command and all(later.arguments.get(key) == given[key] for key in given)


def _change(edit: Exchange) -> str:
    """Return the text of an edit's arguments without its path, which any two edits of one file share."""
    paths = tools.files_named(edit.request)
    return " ".join(str(value) for value in edit.arguments.values() if value not in paths) or edit.request


def _finding(failure: Exchange, retry: Exchange) -> Finding:
    context = failure.context
    bulky = context.states[failure.call] == State.LIVE and context.tokens[failure.call] >= _BULKY_ARGUMENTS
    rows = (failure.call, failure.result) if bulky else (failure.result,)
    why = f"failed, then worked at row {retry.call + 1}"
    return Finding(FindingKind.RETRIED, rows, int(context.tokens[list(rows)].sum()), failure.title, why, retry.result)
