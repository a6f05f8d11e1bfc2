"""Rank what could go, search for enough of it, and say why for each step."""

from collections.abc import Iterator, Mapping

from inspector.compaction.auto_snip import DEFAULT_RULES, size_to_fit
from inspector.compaction.clear import clearable
from inspector.compaction.fit.choice import Choice
from inspector.compaction.fit.obstacles import obstacles
from inspector.compaction.fit.plan import Plan, Size, Stage, Step
from inspector.compaction.fit.scoring import Worth, worth_of
from inspector.compaction.fit.search import Search
from inspector.compaction.row_cache import call_of
from inspector.compaction.safety import essentials, movable_rows
from inspector.context.view import Context
from inspector.findings.finding import Finding, FindingKind
from inspector.findings.waste import waste
from inspector.model.edits import Clear, Compress, Drop, Snip
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State
from inspector.text.headlines import headline, speaker
from inspector.text.wording import one_line, plural

_THINKING_REASON = "What it led to is in the replies and calls that stay."
_VOIDED_REASON = "This model's thinking is invalid after any edit before it."
_SNIP_REASON = "They hold no request, file edit or error."
_COMPRESS_REASON = "Gentler steps were not enough."
_FOUND_AS = {FindingKind.OVERSIZED: "Oversized", FindingKind.OLD_SCREENSHOT: "An image"}
_FINDING_SHARE = 0.5


def plan_fit(
    context: Context,
    target: int,
    keep_newest: int = DEFAULT_RULES.keep_newest,
    unticked: frozenset[int] = frozenset(),
    progress: Progress = no_progress,
    size: Size = size_to_fit,
) -> Plan:
    """If the target is out of reach, the plan comes as close as it can. It leaves the `unticked` rows alone."""
    if size(context) <= target:
        return Plan(context, target, size=size)
    rows = movable_rows(context)
    protected = essentials(context, rows, keep_newest)
    spared = unticked | protected.keys()
    found = waste(context, lambda share: progress(share * _FINDING_SHARE))
    findings = {row: finding for finding in found for row in finding.rows}
    worth = worth_of(context, clearable(context, [row for row in rows if row not in spared]))
    # A finding that names a later row which stands in for it loses nothing.
    lossless = {row for row in worth if row in findings and findings[row].keeps is not None}
    ranked = sorted(worth, key=lambda row: (row not in lossless, worth[row].per_token, row))
    in_use = [row for row in ranked if worth[row].in_use and row not in lossless]
    stale = [row for row in ranked if not worth[row].in_use or row in lossless]
    search = Search(target, keep_newest, spared, lambda: progress(_FINDING_SHARE))
    choice = search.run(Choice(context, size), stale, in_use, lossless)
    steps = sorted(_steps(choice, findings, worth), key=_place_in_plan)
    in_the_way = obstacles(choice.outcome, choice.total, protected, unticked) if choice.total > target else ()
    return Plan(context, target, tuple(steps), size, in_the_way)


def _place_in_plan(step: Step) -> tuple[int, int]:
    """Clears are many, so the largest come first; ranges stay in reading order."""
    return list(Stage).index(step.stage), -step.saving if isinstance(step.edit, Clear) else 0


def _steps(choice: Choice, findings: Mapping[int, Finding], worth: Mapping[int, Worth]) -> Iterator[Step]:
    context, outcome = choice.context, choice.outcome
    # The reasons have to be true of the whole plan, which may take the later copy too.
    leaving = {row for row in context.sent.tolist() if outcome.states[row] != State.LIVE}
    final = worth_of(context, list(choice.stubs), leaving)
    for row, stub in choice.stubs.items():
        stage, reason = Stage.IN_USE if worth[row].in_use else Stage.STALE, final[row].reason
        finding, title = findings.get(row), _subject(context, row)
        if finding and finding.kind in _FOUND_AS:
            reason = f"{_FOUND_AS[finding.kind]}, and {reason}"
        elif finding and finding.keeps is not None and finding.keeps not in leaving:
            stage, reason = Stage.WASTE, _without_subject(finding.reason, title)
        elif finding and finding.keeps is not None:
            reason = f"{finding.kind.capitalize()} at row {finding.keeps + 1}, which goes too. {reason}"
        yield Step(stage, Clear((row,), (stub,)), title, reason, choice.saving(row))
    voided = outcome.dropped[context.is_sent[outcome.dropped]].tolist()
    if thinking := sorted({*choice.drop.rows, *voided}):
        title, reason = plural(len(thinking), "thinking block"), _VOIDED_REASON if voided else _THINKING_REASON
        yield Step(Stage.THINKING, Drop(tuple(thinking)), title, reason, int(context.tokens[thinking].sum()))
    for snip in choice.snips:
        yield _range_step(context, snip)
    for compression in choice.compressions:
        yield _range_step(context, compression)


def _range_step(context: Context, edit: Snip | Compress) -> Step:
    if isinstance(edit, Snip):
        stage, reason, divider = Stage.SNIP, _SNIP_REASON, context.ledger.counts.measure(edit.note, Kind.SNIP_MARKER)
    else:
        stage, reason = Stage.COMPRESS, _COMPRESS_REASON
        divider = context.ledger.counts.measure(edit.summary, Kind.SUMMARY)
    saving = int(context.tokens[list(edit.rows)].sum()) - divider
    return Step(stage, edit, plural(len(edit.rows), "message"), reason, saving)


def _without_subject(reason: str, title: str) -> str:
    subject, _, rest = reason.rpartition(": ")
    return rest[:1].upper() + rest[1:] if subject and title.startswith(subject.rstrip("…")) else reason


def _subject(context: Context, row: int) -> str:
    call = call_of(context, row)
    message = context.message(call)
    what = f"{speaker(message)} {headline(message, context.original(call), context.session.project)}"
    return one_line(f"Arguments of {what}" if context.kinds[row] == Kind.TOOL_CALL else what, 120)
