"""This module plans clears, which replace tool outputs and images by short stubs.

A tool call with bulky arguments is removed whole instead, and leaves a note.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from inspector.compaction.blocks import edges_of, gaps_between
from inspector.compaction.call_notes import bulky_calls, snip_of, without_calls
from inspector.compaction.names import names_by_block, names_of, names_sent, together, worth_keeping
from inspector.compaction.proposal import Proposal
from inspector.compaction.safety import Protection, pin_protections
from inspector.compaction.stubs import keeps_part, preview_of, stub_for, stub_with_gaps
from inspector.context.deeds import failure_of, is_users_output, tool_of
from inspector.context.row_cache import cached_per_row
from inspector.context.thinking import droppable_thinking, why_thinking_must_stay
from inspector.context.view import Context
from inspector.model.edits import Clear, Drop
from inspector.model.message import Kind, State
from inspector.text.names import names_in
from inspector.text.wording import plural

KEEP_RESULTS = 3
LIMIT_CHARACTERS, PREVIEW_CHARACTERS = 50_000, 2000
_MOST_NAMES, _NAMES_SHARE = 40, 0.15
# A clear that saves fewer tokens than this is not worth even a small loss.
_SMALLEST_SAVING = 20


def clear_rows(context: Context, rows: Sequence[int], keep_names: bool = True) -> Proposal:
    """Propose to clear the rows that the user selected, even pinned ones. Selecting a tool call selects its result."""
    partners = context.ledger.partners
    results = [partners[row] for row in rows if context.kinds.item(row) == Kind.TOOL_CALL and row in partners]
    selected = sorted({*rows, *results})
    # An image or a PDF can be why requests are refused, however little it weighs.
    chosen = sorted({*clearable(context, selected), *(row for row in selected if _has_attachment(context, row))})
    nothing = "Nothing in this range has an output, image, PDF or argument to clear."
    proposal = _proposal(context, chosen, bulky_calls(context, selected), keep_names, nothing)
    added = tuple(sorted(set(proposal.rows).difference(selected, (partners.get(row) for row in selected))))
    notes = (f"Adds {plural(len(added), 'message')} that cannot be sent without those calls.",) if added else ()
    return replace(proposal, notes=notes, added=added)


def clear_old(
    context: Context,
    keep_results: int = KEEP_RESULTS,
    keep_tokens: int = 0,
    tools: Collection[str] | None = None,
    larger_than: int = 0,
    arguments: bool = False,
    images: bool = False,
    keep_names: bool = True,
    errors: bool = True,
) -> Proposal:
    """Propose to clear old tool results, but for the newest `keep_results` results and `keep_tokens` tokens.

    `tools` limits the clear to the results of those tools. Without `tools`, the output of older commands that the user
    ran is cleared too. `arguments` also removes the old tool calls that have bulky arguments, and `images` also clears
    the pictures in older messages.
    """
    results = _results(context, tools)
    newer = np.cumsum(context.tokens[results][::-1])[::-1]
    count = max(0, min(len(results) - keep_results, int((newer > keep_tokens).sum())))
    rows = [row for row in results[:count] if errors or not failure_of(context, row)]
    pinned, partners, calls = pin_protections(context), context.ledger.partners, []
    if arguments:
        large = [partners[row] for row in rows if row in partners and context.tokens[partners[row]] > larger_than]
        calls = bulky_calls(context, large, spared={*_results(context, None)}.difference(rows).union(pinned))
    first_kept = results[count] if count < len(results) else len(context.kinds)
    if images:
        rows += _pictures(context, before=first_kept)
    if tools is None and count:
        rows += _users_outputs(context, before=min(first_kept, results[-1]))
    chosen = clearable(context, sorted(row for row in rows if row not in pinned and context.tokens[row] > larger_than))
    return _proposal(context, chosen, calls, keep_names, _why_none(len(results), count, larger_than))


def cut_oversized(
    context: Context, limit_characters: int = LIMIT_CHARACTERS, preview_characters: int = PREVIEW_CHARACTERS
) -> Proposal:
    """Propose to cut every unpinned output over `limit_characters` down to a preview, however new the output is."""
    pinned, limit = pin_protections(context), max(limit_characters, preview_characters + 200)
    live = np.flatnonzero(context.states == State.LIVE).tolist()
    # A message's size is only rough, but rules most rows out without loading them.
    likely = [row for row in live if row not in pinned and context.message(row).size > limit // 4]
    rows = tuple(row for row in likely if is_output(context, row) and _characters(context, row) > limit)
    if not rows:
        reason = f"No output{' that is not pinned' if pinned else ''} is over {limit:,} characters."
        return Proposal.nothing(context, "nothing_oversized", reason)
    stubs = tuple(preview_of(context, row, preview_characters) for row in rows)
    title = f"Cut {plural(len(rows), 'output')} to a preview"
    return Proposal(context, (Clear(rows, stubs),), "cleared", title, cautions=_cautions(context, rows))


def clearable(context: Context, rows: Sequence[int], least: int = _SMALLEST_SAVING) -> list[int]:
    """Return those of the rows that a stub would make smaller by `least` tokens or more."""
    return [
        row
        for row in rows
        if (
            context.state(row) is State.LIVE or (context.state(row) is State.CLEARED and keeps_part(context.stubs[row]))
        )
        and context.tokens[row] - bare_stub_tokens(context, row) >= least
    ]


def is_output(context: Context, row: int) -> bool:
    """Return whether a row is the output of a tool or of the user's own command, and may be replaced by a stub."""
    return _takes_stub(context, row) and (context.kinds.item(row) == Kind.TOOL_RESULT or is_users_output(context, row))


def _takes_stub(context: Context, row: int) -> bool:
    """Return whether a stub may replace the row. A tool result that holds the user's words is never replaced."""
    message = context.message(row)
    return message.takes_stub and not message.holds_users_words


def _has_attachment(context: Context, row: int) -> bool:
    if context.states.item(row) != State.LIVE or not _takes_stub(context, row):
        return False
    return bool(context.message(row).images or _documents(context, row))


def _documents(context: Context, row: int) -> int:
    known = context.ledger.counts.tally.documents
    return len(context.original(row).documents) if row < len(known) and known[row] else 0


@cached_per_row
def bare_stub_tokens(context: Context, row: int) -> float:
    """Return the tokens of a row's stub before names are added, or infinity if the row cannot be cleared."""
    message = context.message(row)
    if not (is_output(context, row) or (message.images and _takes_stub(context, row))):
        return float("inf")
    stub, content = stub_for(context, row), context.original(row)
    if not (content.images or content.documents) and len(stub) > 0.8 * len(content.text):
        return float("inf")
    return context.ledger.counts.measure(stub, message.kind)


def stubs_for(
    context: Context,
    rows: Sequence[int],
    reasons: Mapping[int, str] | None = None,
    removed: Collection[int] = (),
    kept: Mapping[int, Collection[int]] | None = None,
) -> dict[int, str]:
    """Return the stub for each of these rows, listing the paths and symbols that would otherwise leave the context.

    Each such name is kept once, in the newest stub that has room for it. The `removed` rows leave at the same time, so
    their names do not count as staying. `kept` gives the blocks that stay of each row that is only partly cleared.
    """
    known, kept = names_sent(context, without=[*rows, *removed]), kept or {}
    for row in rows:
        if row in kept:
            known.update(*map(names_by_block(context, row).__getitem__, kept[row]))
        else:
            known.update(_names_in_bare_stub(context, row))

    def reminders(row: int, names: Counter[str], characters: int) -> list[str]:
        room = round(_NAMES_SHARE * characters)
        if context.state(row) is State.CLEARED and row not in kept:
            room = min(room, len(context.stubs[row]) // 4)
        found = worth_keeping(names, known, context.session.project, _MOST_NAMES, room)
        known.update(found)
        return found

    stubs = {}
    for row in sorted(rows, reverse=True):
        if row in kept:
            edges, by_block = edges_of(context, row), names_by_block(context, row)
            gaps = {
                gap: reminders(row, together(by_block[gap.start : gap.stop]), edges[gap.stop] - edges[gap.start])
                for gap in gaps_between(kept[row], len(by_block))
            }
            stubs[row] = stub_with_gaps(context, row, gaps)
        else:
            names = reminders(row, names_of(context, row), _characters(context, row))
            stubs[row] = stub_for(context, row, names, why=(reasons or {}).get(row, ""))
    return stubs


def tool_sizes(context: Context) -> dict[str, int]:
    """Return the tokens in each tool's uncleared results, largest first."""
    sizes: Counter[str] = Counter()
    for row in _results(context, None):
        sizes[tool_of(context, row)] += int(context.tokens[row]) * (context.states.item(row) == State.LIVE)
    return {tool: int(tokens) for tool, tokens in sizes.most_common() if tool and tokens}


def described(context: Context, rows: Sequence[int]) -> str:
    """Describe these rows in a phrase such as "12 outputs and 3 bulky calls". A call and its result count as one."""
    partners, among = context.ledger.partners, set(rows)
    kinds = Counter(
        context.message(row).kind for row in rows if partners.get(row, row) >= row or partners[row] not in among
    )
    images = sum(context.message(row).images for row in rows if context.kinds.item(row) != Kind.TOOL_RESULT)
    documents = sum(_documents(context, row) for row in rows if context.kinds.item(row) != Kind.TOOL_RESULT)
    numbers = {
        "output": kinds[Kind.TOOL_RESULT] + sum(is_users_output(context, row) for row in rows),
        "image": images,
        "PDF": documents,
        "bulky call": kinds[Kind.TOOL_CALL],
    }
    parts = [plural(number, noun) for noun, number in numbers.items() if number]
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


@cached_per_row
def _names_in_bare_stub(context: Context, row: int) -> tuple[str, ...]:
    return tuple(names_in(stub_for(context, row)))


@cached_per_row
def _characters(context: Context, row: int) -> int:
    return len(context.original(row).text)


def _results(context: Context, tools: Collection[str] | None) -> list[int]:
    results: list[int] = np.flatnonzero((context.kinds == Kind.TOOL_RESULT) & context.is_sent).tolist()
    if tools is None:
        return results
    wanted = {tool.lower() for tool in tools}
    return [row for row in results if {(name := tool_of(context, row).lower()), name.rpartition("__")[2]} & wanted]


def _users_outputs(context: Context, before: int) -> list[int]:
    rows = context.sent[(context.kinds[context.sent] <= Kind.USER) & (context.sent < before)]
    return list(is_users_output.among(context, rows))


def _pictures(context: Context, before: int) -> list[int]:
    """Return the user's rows with images, except the latest request, whose images the agent may still be using."""
    requests = np.flatnonzero((context.kinds == Kind.USER) & context.is_sent).tolist()
    latest = context.message(requests[-1]).id if requests else ""
    return [
        row for row in requests if row < before and context.message(row).images and context.message(row).id != latest
    ]


def _why_none(results: int, old: int, larger_than: int) -> str:
    if not results:
        return "Nothing to clear: the context holds no such output."
    if not old:
        return f"Nothing to clear: the newest outputs stay, and there are only {results:,}."
    size = f"no larger than {larger_than:,} tokens" if larger_than else "too small to gain from a stub"
    return f"Nothing to clear: what is left is cleared already, protected or {size}."


def _proposal(
    context: Context, rows: Sequence[int], calls: Sequence[int], keep_names: bool, otherwise: str
) -> Proposal:
    snips = without_calls(context, calls) if calls else []
    removed = {row for snip in snips for row in snip.rows}
    rows = [row for row in rows if row not in removed]
    if not (rows or snips):
        return Proposal.nothing(context, "nothing_to_clear", otherwise)
    if keep_names:
        stubs = stubs_for(context, rows, removed=removed)
    else:
        stubs = {row: stub_for(context, row, quote=False) for row in rows}
        snips = [snip_of(snip.rows, snip.intent) for snip in snips]
    clears = [Clear(tuple(rows), tuple(stubs[row] for row in rows))] if rows else []
    taken = [*rows, *(row for row in sorted(removed) if context.message(row).tool_id)]
    title = f"Clear {described(context, taken)}"
    return Proposal(context, (*clears, *snips), "cleared", title, cautions=_cautions(context, taken))


def _cautions(context: Context, rows: Sequence[int]) -> tuple[str, ...]:
    first_call, pinned = context.ledger.counts.timing.first_call, pin_protections(context)
    numbers = {
        "unread output": sum(
            first_call[row] >= context.call and context.kinds.item(row) == Kind.TOOL_RESULT for row in rows
        ),
        "error": sum(bool(failure_of(context, row)) for row in rows),
        "pinned message": sum(pinned.get(row) is Protection.PINNED for row in rows),
    }
    return tuple(plural(int(number), noun) for noun, number in numbers.items() if number)


def drop_thinking(context: Context, among: Collection[int] | None = None) -> Proposal:
    """Propose to drop all the thinking that can be dropped, or only that within the rows `among`."""
    if reason := why_thinking_must_stay(context):
        return Proposal.nothing(context, "thinking_needed", reason)
    rows = tuple(row for row in droppable_thinking(context) if among is None or row in among)
    if not rows:
        return Proposal.nothing(context, "nothing_to_clear", "There is no thinking to drop.")
    return Proposal(context, (Drop(rows),), "cleared", f"Drop {plural(len(rows), 'thinking block')}")
