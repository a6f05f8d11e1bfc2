"""These checks find a request that has too many bytes, and a prompt that has too many tokens."""

import re
from collections.abc import Callable, Iterator, Sequence

from inspector.compaction.call_notes import NOTE_TOKENS, bulky_calls
from inspector.compaction.clear import bare_stub_tokens, clearable
from inspector.compaction.fit.plan import Stage
from inspector.compaction.fit.planner import plan_fit, room_below
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault, live
from inspector.doctor.repairs import clearing, in_turn, without_attachments
from inspector.model.edits import Clear, Drop, Edit
from inspector.model.message import Content, Kind
from inspector.model.providers import CLAUDES_REQUEST_BYTES
from inspector.model.session import VOID_COMPACTION
from inspector.text.numbers import format_estimate, format_tokens
from inspector.tokens.windows import window_of

_MEGABYTE = 1_000_000
_UNITS = {"b": 1, "k": 1000, "m": _MEGABYTE}
_SIZE = re.compile(r"(?<![\w.,])(\d[\d,]{0,14}(?:\.\d{1,3})?) ?([KM]i?B|bytes)\b", re.IGNORECASE)
_SMALLEST_LIMIT = 10_000
_ROOM = 0.8
"""A repair shrinks a request to this share of its limit in bytes, so that the session can go on for a while."""
_LEAST_EXCESS = 0.05
"""A refused prompt is taken to be too long by at least this share, unless the error gives its size and the limit."""
_SMALLEST_WINDOW = 4000
_FIGURE = re.compile(r"(?<![\w,-])\d{1,3}(?:,?\d{3}){1,2}(?![\w-])")
_WORTH_CLEARING = 2000
"""A row must have more than this many bytes to be cleared from a request that is too large."""


def oversized_request(exam: Exam) -> Iterator[Fault]:
    """Yield a fault if the request has more bytes than the provider accepts. The repair clears its bulkiest content."""
    limit = CLAUDES_REQUEST_BYTES if exam.for_claude else None
    if exam.complains(Complaint.BYTES):
        limit = _most_bytes(exam, usual=limit)
    sizes = {row: _bytes(exam.content(row)) for row in exam.rows} if limit else {}
    if not limit or (total := sum(sizes.values())) <= limit or not exam.refuses(exam.rows, Complaint.BYTES):
        return
    bulky = [row for row in exam.still_live(exam.rows) if sizes[row] > _WORTH_CLEARING and exam.message(row).takes_stub]
    # A tool's picture can be taken again and the user's cannot, so the user's are cleared last.
    media = [row for row in bulky if exam.content(row).images or exam.content(row).documents]
    media.sort(key=lambda row: exam.context.kinds[row] == Kind.USER)
    texts = sorted(_can_go(exam.context, [row for row in bulky if row not in media]), key=lambda row: -sizes[row])
    rows = _enough([*media, *texts], sizes.__getitem__, total - limit * _ROOM)
    message = f"The request is {total / _MEGABYTE:,.2f} MB, which is more than the provider takes."
    if not rows:
        yield Fault(
            "oversized_request", (), message, "There is nothing bulky to clear, but Free space (`fit`) can summarise."
        )
        return
    pictures, outputs = without_attachments(set(rows) & set(media)), clearing(set(rows) - set(media))
    yield Fault(
        "oversized_request",
        sorted(rows),
        message,
        "Clear the oldest images and PDFs." if set(rows) <= set(media) else "Clear the largest outputs and any images.",
        repair=in_turn(pictures, outputs),
    )


def _most_bytes(exam: Exam, usual: int | None) -> int:
    """Return the size in bytes, as we count them, of the largest request that the provider would accept.

    The error may give the limit, the refused size, both or neither.
    """
    refused = sum(_bytes(exam.unedited.content(row)) for row in exam.unedited.rows)
    newest = exam.said(Complaint.BYTES, r"(?s).+")[0]
    figures = (float(number.replace(",", "")) * _UNITS[unit[0].lower()] for number, unit in _SIZE.findall(newest))
    stated = sorted(size for size in figures if size >= _SMALLEST_LIMIT)
    limit = min(stated[0], refused * stated[0] / stated[-1]) if stated else usual
    # A gateway has a limit of its own, and seldom says what it is.
    return int(limit if limit and limit < refused else refused * _ROOM)


def _bytes(content: Content) -> int:
    text = len(content.text.encode("utf-8", "replace"))
    return text + sum(len(image.base64) for image in content.images) + sum(map(len, content.documents))


def _can_go(context: Context, rows: Sequence[int]) -> list[int]:
    """Return those of the rows that are outputs which a stub would shrink, or tool calls worth removing whole."""
    outputs = [row for row in rows if context.kinds[row] != Kind.TOOL_CALL]
    return [*clearable(context, outputs), *bulky_calls(context, rows, spared=context.pinned)]


def _enough(rows: Sequence[int], size: Callable[[int], float], wanted: float) -> list[int]:
    """Return the shortest prefix of the rows whose sizes add up to `wanted`, or all the rows if they fall short."""
    taken = []
    for row in rows:
        if wanted <= 0:
            break
        taken.append(row)
        wanted -= size(row)
    return taken


def void_compactions(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for each compaction that the agent ignores, so that it sends the whole history again.

    No repair is offered, because the summary omits the messages that were kept, and nothing tells which those were.
    """
    for problem in (problem for problem in exam.session.problems if problem.kind == VOID_COMPACTION):
        if rows := [row for row in exam.rows if exam.message(row).id == problem.record]:
            remedy = "Compress the history afresh, here or in the agent."
            yield Fault(VOID_COMPACTION, rows, problem.message, remedy, blocks=False)


def long_prompt(exam: Exam) -> Iterator[Fault]:
    """Yield a fault if the context is over the window, or over the size that a "too long" error allows."""
    context, window = exam.context, window_of(exam.session)
    size = format_estimate(context.total)
    if not exam.complains(Complaint.TOKENS):
        if context.total > window.size and window.source != "default":
            # Our count is an estimate and the agent compacts by itself, so only an edit's growth counts as a refusal.
            message = f"At {size}, the context is over the window of {format_tokens(window.size)}."
            has_grown = context.total > exam.unedited.context.total
            yield Fault("too_long", (), message, "Free space (`fit`) can bring it down.", blocks=has_grown)
    elif context.total > (most := _most_tokens(exam, window.size)):
        target = room_below(min(most, exam.compacts_at or most))
        largest = sorted(exam.rows, key=lambda row: -context.tokens[row])[:3]
        message = f"At {size}, the prompt is too long. These are its largest rows."
        remedy = f"Clear outputs, aiming for {format_tokens(target)}. Beyond that, Free space (`fit`) can summarise."
        yield Fault("too_long", sorted(largest), message, remedy, repair=lambda context: _cleared_to(context, target))


def _most_tokens(exam: Exam, window: int) -> int:
    """Return the size in tokens, as we count them, of the largest context that the provider would accept.

    If the error gives the refused size and the limit, their ratio is applied to our own count.
    """
    refused = exam.unedited.context.total
    if sums := exam.said(Complaint.TOKENS, r"(\d{1,9}) \+ (\d{1,9}) > (\d{1,9})"):
        given, reply, limit = map(int, sums[0])
        return max(0, refused - max(1, given + reply - limit))
    newest = exam.said(Complaint.TOKENS, r"(?s).+")[0]
    numbers = {int(figure.replace(",", "")) for figure in _FIGURE.findall(newest)}
    figures = sorted((number for number in numbers if number >= _SMALLEST_WINDOW), reverse=True)
    if len(figures) > 1:
        return min(figures[1], refused * figures[1] // figures[0])
    return min(window, *figures, int(refused * (1 - _LEAST_EXCESS)))


def _cleared_to(context: Context, target: int) -> list[Edit]:
    """Return edits that bring the context down to `target` tokens without summarising anything.

    The fit planner's steps that only clear or drop come first. The largest outputs follow, however new they are,
    because one of those often caused the overflow.
    """
    plan = plan_fit(context, target)
    wordy = [at for at, step in enumerate(plan.steps) if not isinstance(step.edits[0], Clear | Drop)]
    # Fit keeps all that it can of a huge output, which is too much where the provider's limit is only a guess.
    edits = plan.proposal([*wordy, *(at for at, step in enumerate(plan.steps) if step.stage is Stage.HUGE)]).edits
    rest = after(context, *edits)
    rows = sorted(_can_go(rest, live(rest, set(rest.sent.tolist()) - rest.pinned)), key=lambda row: -rest.tokens[row])
    largest = _enough(rows, lambda row: rest.tokens[row] - _left_of(rest, row), rest.total - target)
    return [*edits, *clearing(largest)(rest)]


def _left_of(context: Context, row: int) -> float:
    """Return the tokens that remain in a row's place once it is cleared or, for a tool call, replaced by a note."""
    return NOTE_TOKENS if context.kinds[row] == Kind.TOOL_CALL else bare_stub_tokens(context, row)
