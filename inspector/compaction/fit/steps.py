"""This module groups the cuts of a `Choice` into the few titled steps that the user sees in a fit plan.

Each of the largest subjects, such as a file, gets a step of its own. The rest are grouped by their kind.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from inspector import tools
from inspector.compaction.clear import described
from inspector.compaction.fit.choice import Choice
from inspector.compaction.fit.need import LineOrigin, source_of
from inspector.compaction.fit.plan import PlannedStep, Stage, shared_out
from inspector.context.deeds import call_of, is_users_output, title_of, users_command_title
from inspector.context.row_cache import cached_per_row
from inspector.context.turns import request_title, turns_of
from inspector.context.view import Context
from inspector.model.edits import Clear, Compress, Drop, Snip
from inspector.model.message import Kind, State
from inspector.text.headlines import headline, speaker
from inspector.text.wording import one_line, plural
from inspector.tools import paths, shell

_MOST_NAMED = 5
_SMALLEST_SHARE = 0.02
"""Cuts that free less than this share of the plan's saving are joined with others in one step."""
_LONGEST_TITLE = 120


class _StepFamily(NamedTuple):
    title: str
    reason: str


_FAMILIES = {
    LineOrigin.FILE: _StepFamily("Files that were read", "Files can be read again."),
    LineOrigin.SEARCH: _StepFamily("Search results", "Searches can be run again."),
    LineOrigin.PRINTOUT: _StepFamily("What commands printed", "Printouts are seldom needed again."),
    LineOrigin.REPORT: _StepFamily("Answers of other tools", "Answers have been read."),
    LineOrigin.CHANGE: _StepFamily("Text of file changes", "Changes are in their files."),
    LineOrigin.COMMAND: _StepFamily("Long commands", "Commands have been run."),
    LineOrigin.REQUEST: _StepFamily("Arguments of other tools", "Calls have been answered."),
    LineOrigin.TALK: _StepFamily("Images", "Images have been seen."),
}
_SMALLER = _StepFamily("Smaller outputs and arguments", "")
_TURNS = _StepFamily("Work of other turns", "Requests and answers stay.")
_RUNS = _StepFamily("Other runs", "They hold no request, file edit or error.")
_WASTE_REASON = "Each is repeated, read again or retried further down."
_HUGE_REASON = "Its start and its end stay."
_THINKING_REASON = "What it led to is in the replies and calls that stay."
_VOIDED_REASON = "This model's thinking is invalid after any edit before it."
_COMPRESS_REASON = "Gentler steps were not enough."


class _StepPart(NamedTuple):
    """A `_StepPart` is one cleared row or one snip, before it is grouped with others into a step."""

    edit: Clear | Snip
    saving: int
    subject: str | int
    """`subject` says what the part is about: the path of a file, or else the number of its tool call, turn or run."""
    family: _StepFamily


def steps_of(choice: Choice, apart: Collection[int]) -> tuple[PlannedStep, ...]:
    """Group the cuts of a choice into the steps of a plan, whose savings add up to what the choice frees.

    Clears and snips that touch the rows in `apart` never share a step with others.
    """
    context, outcome = choice.context, choice.outcome
    freed = context.total - outcome.total
    parts: dict[tuple[Stage, bool], list[_StepPart]] = defaultdict(list)
    for stage, part in (*_clears(choice), *_snips(choice)):
        parts[stage, any(row in apart for row in part.edit.rows)].append(part)
    steps = [
        _step(choice, stage, group, family)
        for (stage, _), among in parts.items()
        for group, family in _grouped(among, freed * _SMALLEST_SHARE)
    ]
    for row, preview in choice.previews:
        saving, title = int(context.tokens[row] - outcome.tokens[row]), _subject(context, [row], call_of(context, row))
        steps.append(PlannedStep(Stage.HUGE, (Clear((row,), (preview,)),), title, _HUGE_REASON, saving))
    voided = outcome.dropped[context.is_sent[outcome.dropped]].tolist()
    if thinking := sorted({*choice.drop.rows, *voided}):
        title, reason = plural(len(thinking), "thinking block"), _VOIDED_REASON if voided else _THINKING_REASON
        steps.append(
            PlannedStep(Stage.THINKING, (Drop(tuple(thinking)),), title, reason, int(context.tokens[thinking].sum()))
        )
    for edit in choice.compressions:
        saving = int(context.tokens[list(edit.rows)].sum()) - _divider_tokens(choice, edit)
        steps.append(PlannedStep(Stage.COMPRESS, (edit,), plural(len(edit.rows), "message"), _COMPRESS_REASON, saving))
    return tuple(_adding_up(sorted(steps, key=lambda step: list(Stage).index(step.stage)), freed))


def _divider_tokens(choice: Choice, edit: Snip | Compress) -> int:
    """Return the tokens of an edit's marker or summary as it is sent, including its pointer to the saved text."""
    outcome = choice.outcome
    number = outcome.taken_by(edit.rows[-1])
    return 0 if number is None else int(outcome.tokens[outcome.cuts[number].divider])


def _adding_up(steps: list[PlannedStep], freed: int) -> list[PlannedStep]:
    """Adjust the steps' savings so that they add up to `freed`.

    A cut can also free tokens that the file does not explain. These are shared among the summaries if there are any,
    and otherwise among all the steps.
    """
    takers = [at for at, step in enumerate(steps) if step.compression] or range(len(steps))
    extras = shared_out(freed - sum(step.saving for step in steps), [steps[at].saving for at in takers])
    extra = dict(zip(takers, extras, strict=True))
    return [step._replace(saving=step.saving + extra.get(at, 0)) for at, step in enumerate(steps)]


def _clears(choice: Choice) -> Iterator[tuple[Stage, _StepPart]]:
    context, outcome, ranking = choice.context, choice.outcome, choice.ranking
    in_use = {piece.row for piece in set(ranking.in_use).intersection(choice.clears)}
    for row, stub in sorted(choice.stubs.items()):
        stage = Stage.IN_USE if row in in_use else Stage.STALE
        # A row is waste only while the later row that replaces it stays whole.
        keeps = ranking.findings[row].keeps if row in ranking.findings else None
        if keeps is not None and outcome.states[keeps] == State.LIVE:
            stage = Stage.WASTE
        call, saving = call_of(context, row), int(context.tokens[row] - outcome.tokens[row])
        subject = _file_of(context, call) or call
        yield stage, _StepPart(Clear((row,), (stub,)), saving, subject, _FAMILIES[source_of(context, row)])


def _snips(choice: Choice) -> Iterator[tuple[Stage, _StepPart]]:
    context, work, runs = choice.context, set(chain(*choice.work)), set(chain(*choice.runs))
    turns, in_use = turns_of(context.ledger).numbers(context), {piece.row for piece in choice.ranking.in_use}
    for number, snip in enumerate(choice.snips):
        saving = int(context.tokens[list(snip.rows)].sum()) - _divider_tokens(choice, snip)
        if not runs.isdisjoint(snip.rows):
            yield Stage.SNIP, _StepPart(snip, saving, number, _RUNS)
        elif not work.isdisjoint(snip.rows):
            yield Stage.WORK, _StepPart(snip, saving, int(turns[snip.rows[0]]), _TURNS)
        else:
            calls = [row for row in snip.rows if context.kinds.item(row) == Kind.TOOL_CALL]
            largest = max(calls, key=context.tokens.__getitem__)
            files = {_file_of(context, call) for call in calls}
            subject = (files.pop() if len(files) == 1 else "") or largest
            stage = Stage.STALE if in_use.isdisjoint(snip.rows) else Stage.IN_USE
            yield stage, _StepPart(snip, saving, subject, _FAMILIES[source_of(context, largest)])


def _grouped(parts: Sequence[_StepPart], least: float) -> list[tuple[list[_StepPart], _StepFamily | None]]:
    """Divide the parts into the groups that become steps: a group for each large subject, then one for each family.

    Families that save fewer than `least` tokens are pooled.
    """
    by_subject = _gathered(parts, [part.subject for part in parts])
    named = [group for group in by_subject[:_MOST_NAMED] if _saving(group) >= least]
    rest = [part for group in by_subject[len(named) :] for part in group]
    by_family = _gathered(rest, [part.family for part in rest])
    small = [group for group in by_family if _saving(group) < least]
    groups: list[tuple[list[_StepPart], _StepFamily | None]] = [(group, None) for group in named]
    if len(small) > 1:
        pooled = ([part for group in small for part in group], _SMALLER)
        return [*groups, *((group, group[0].family) for group in by_family[: -len(small)]), pooled]
    return [*groups, *((group, group[0].family) for group in by_family)]


def _gathered(parts: Sequence[_StepPart], keys: Sequence[Hashable]) -> list[list[_StepPart]]:
    groups = defaultdict(list)
    for part, key in zip(parts, keys, strict=True):
        groups[key].append(part)
    return sorted(groups.values(), key=_saving, reverse=True)


def _saving(parts: Sequence[_StepPart]) -> int:
    return sum(part.saving for part in parts)


def _step(choice: Choice, stage: Stage, parts: Sequence[_StepPart], family: _StepFamily | None) -> PlannedStep:
    context, first = choice.context, parts[0]
    rows, subjects = sorted(row for part in parts for row in part.edit.rows), len({part.subject for part in parts})
    if stage is Stage.WORK:
        title = _request(context, int(first.subject)) if subjects == 1 else plural(subjects, "smaller turn")
        reason = f"{plural(int((context.kinds[rows] == Kind.TOOL_CALL).sum()), 'tool call')}. {_TURNS.reason}"
    elif stage is Stage.SNIP:
        title = plural(len(rows), "message") + (f" in {subjects:,} places" if subjects > 1 else "")
        reason = _RUNS.reason
    else:
        title = family.title if family and subjects > 1 else _subject(context, rows, first.subject)
        reason = _why_cleared(choice, stage, rows, {part.family for part in parts})
    return PlannedStep(
        stage, tuple(part.edit for part in parts), one_line(title, _LONGEST_TITLE), reason, _saving(parts)
    )


def _why_cleared(choice: Choice, stage: Stage, rows: Sequence[int], families: set[_StepFamily]) -> str:
    context = choice.context
    rows = [row for row in rows if context.message(row).tool_id or row in choice.stubs]
    what = described(context, rows)
    what = what[:1].upper() + what[1:]
    if stage is Stage.WASTE:
        why = choice.ranking.findings[rows[0]].why
        return f"{what}. {_WASTE_REASON}" if len(rows) > 1 else f"{why[:1].upper()}{why[1:]}."
    ages = context.call - context.ledger.counts.timing.first_call[list(rows)]
    age = plural(int(ages.max()), "call") if ages.min() == ages.max() else f"{ages.min():,} to {ages.max():,} calls"
    in_part = sum(row in choice.kept for row in rows)
    if len(rows) == 1:
        sentences = ["Only in part." if in_part else "", f"{age} old."]
    else:
        sentences = [f"{what}, {in_part:,} only in part." if in_part else f"{what}.", f"{age} old."]
    if stage is Stage.STALE and len(families) == 1:
        sentences.append(next(iter(families)).reason)
    return " ".join(filter(None, sentences))


def _request(context: Context, turn: int) -> str:
    return request_title(context.session, turns_of(context.ledger)[turn]) or "Before the first request"


def _subject(context: Context, rows: Sequence[int], subject: str | int) -> str:
    if isinstance(subject, str) and len(rows) > 1:
        # The name comes first, as the end of a long title is cut off.
        folder, _, name = subject.replace("\\", "/").rpartition("/")
        return f"{name} in {folder}" if folder else subject
    call = subject if isinstance(subject, int) else call_of(context, rows[-1])
    message = context.message(call)
    if message.kind is Kind.TOOL_CALL:
        return title_of(context, call)
    if is_users_output(context, call):
        return users_command_title(context, call)
    return f"{speaker(message)} {headline(message, context.original(call), context.session.project)}"


@cached_per_row
def _file_of(context: Context, call: int) -> str:
    """Return the path of the file that a tool call reads or changes, or "" unless there is exactly one."""
    if context.kinds.item(call) != Kind.TOOL_CALL:
        return ""
    text = context.original(call).text
    files = set(tools.files_named(text) or shell.files_read(tools.command(text)))
    return paths.relative(files.pop(), context.session.project) if len(files) == 1 else ""
