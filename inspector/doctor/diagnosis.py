"""This module runs all of the doctor's checks on a context, and combines their repairs into one proposal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from inspector.compaction.proposal import Proposal
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.doctor import calls, foreign, images, pairing, parts, size, thinking
from inspector.doctor.errors import outside_cause
from inspector.doctor.exam import Exam, Fault
from inspector.text.wording import plural

# The repairs are made in this order. Those that free room come last, as the others may already have freed enough.
_CHECKS: tuple[Callable[[Exam], Iterator[Fault]], ...] = (
    pairing.faults_of_the_file,
    pairing.unpaired_calls,
    pairing.unsent_halves,
    pairing.unsound_ids,
    foreign.server_tool_faults,
    foreign.item_id_faults,
    foreign.signature_faults,
    calls.tool_name_faults,
    calls.stale_references,
    calls.argument_faults,
    parts.errors_with_images,
    images.image_faults,
    parts.pdf_faults,
    parts.empty_parts,
    parts.half_characters,
    parts.stray_system_messages,
    thinking.thinking_faults,
    thinking.reasoning_faults,
    parts.filtered_content,
    calls.stubs_in_arguments,
    size.void_compactions,
    size.oversized_request,
    size.long_prompt,
)
UNKNOWN = "unknown"
"""`UNKNOWN` is the `Fault.kind` for a provider's error whose cause was not found."""


class Verdict(StrEnum):
    """A `Verdict` is the doctor's conclusion on whether a session can go on."""

    HEALTHY = "healthy"
    FLAWED = "flawed"
    """The session has faults, but none that makes the provider refuse it."""
    STUCK = "stuck"
    """The provider would refuse the session's next request."""
    MENDED = "mended"
    """The unsaved edits have mended what the provider refused."""
    OUTSIDE = "outside"
    """The session's requests fail for a reason that no edit can mend, such as a rate limit."""
    UNKNOWN = "unknown"
    """A request was refused, but no check found the cause."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A `Diagnosis` holds the faults that the doctor found in a context, and its verdict."""

    context: Context
    faults: tuple[Fault, ...]
    verdict: Verdict
    summary: str
    """This sentence states the verdict for the user."""

    @property
    def left_in_a_copy(self) -> list[Fault]:
        """Return the faults for which the provider might still refuse a copy that is saved without repairs."""
        return [fault for fault in self.faults if (fault.blocks or fault.kind == UNKNOWN) and not fault.by_saving]

    @property
    def call_ids(self) -> dict[int, str]:
        """Return the new ids that a saved copy must give to tool calls and results, by row."""
        return {row: call_id for fault in self.faults for row, call_id in fault.call_ids.items()}

    @property
    def respellings(self) -> dict[str, str]:
        """Return the ids and signatures that a saved copy must replace, each mapped to its replacement."""
        return {old: new for fault in self.faults for old, new in fault.respellings.items()}

    def proposal(self, skipped: Sequence[Fault] = ()) -> Proposal:
        """Return a proposal that makes the repairs of all faults except the `skipped` ones."""
        context, mended = self.context, 0
        for fault in self.faults:
            if fault.repair and fault not in skipped and (edits := fault.repair(context)):
                context, mended = after(context, *edits), mended + 1
        if mended:
            edits = context.edits[len(self.context.edits) :]
            return Proposal(self.context, edits, "mended", f"Mend {plural(mended, 'problem')}")
        if any(fault.by_saving for fault in self.faults):
            return Proposal.nothing(context, "mended_by_saving", "No edit is needed: a saved copy is mended.")
        return Proposal.nothing(context, "nothing_to_mend", "There is nothing to mend.")


def diagnose(context: Context, compacts_at: int | None = None) -> Diagnosis:
    """Run every check on a context, and return the faults with a verdict.

    `compacts_at` is the agent's compaction threshold. The repair of a prompt that is too long aims below it, so that
    the agent does not summarise the session at once.
    """
    exam = Exam(context, compacts_at)
    faults = faults_in(exam)
    if any(fault.blocks for fault in faults):
        return Diagnosis(context, faults, Verdict.STUCK, "The next request would be refused.")
    if exam.refusals and context.edits and any(fault.blocks for fault in faults_in(exam.unedited)):
        return Diagnosis(context, faults, Verdict.MENDED, "Your edits mend what was refused.")
    if exam.refusals:
        summary = "The cause was not found: the context breaks none of the rules that we know."
        return Diagnosis(context, (*faults, _unknown(exam)), Verdict.UNKNOWN, summary)
    if failures := context.session.failures:
        cause = outside_cause(failures[-1].message)
        summary = f"The error is about {cause}, so no edit will help."
        return Diagnosis(context, faults, Verdict.OUTSIDE, summary)
    if faults:
        return Diagnosis(context, faults, Verdict.FLAWED, "The session can go on, but it has a flaw.")
    return Diagnosis(context, faults, Verdict.HEALTHY, "No problem found: the context breaks no rule that we know.")


def faults_in(exam: Exam) -> tuple[Fault, ...]:
    return tuple(fault for check in _CHECKS for fault in check(exam))


def _unknown(exam: Exam) -> Fault:
    """Return the fault for a refusal that no check explains. It blocks once the unedited context has failed twice."""
    new = [row for row in exam.rows if row not in exam.accepted] if exam.accepted else []
    remedy = "Try snipping these rows, which came after the last request that worked." if new else "Try a snip."
    blocks = len(exam.session.failures) > 1 and not exam.context.edits
    return Fault(UNKNOWN, new, "The cause of the last error was not found, so it may come again.", remedy, blocks)


def where(fault: Fault) -> str:
    """Return a fault's rows in words, such as "Row 7" or "Rows 7, 12, 30 and 4 more", or else an empty string."""
    numbers = [f"{row + 1}" for row in fault.rows[:3]]
    if len(fault.rows) > 3:
        return f"Rows {', '.join(numbers)} and {len(fault.rows) - 3:,} more"
    if len(numbers) > 1:
        return f"Rows {', '.join(numbers[:-1])} and {numbers[-1]}"
    return f"Row {numbers[0]}" if numbers else ""


def described(fault: Fault) -> str:
    """Return a fault's message for the user, after its row numbers if those rows are known to be the cause."""
    return f"{where(fault)}: {fault.message}" if fault.rows and fault.kind != UNKNOWN else fault.message
