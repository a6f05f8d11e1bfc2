"""This module defines `Exam`, which each of the doctor's checks is given, and `Fault`, which a check yields."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from inspector.context.derive import derive
from inspector.context.view import Context
from inspector.doctor.errors import Complaint, complaints_in, outside_cause
from inspector.model.edits import Edit
from inspector.model.message import Kind, Message, State
from inspector.model.providers import gpt_of, is_claude

Repair = Callable[[Context], Sequence[Edit]]
"""A `Repair` returns the edits that mend a fault. It is given the context as the earlier repairs have left it."""
BY_SAVING = "A saved copy is mended."
_LONGEST_ERROR, _ROWS_IN_MEMORY = 4000, 4000


@dataclass(frozen=True)
class Fault:
    """A `Fault` is one problem that the doctor found in a context, with its repair if there is one."""

    kind: str
    rows: Sequence[int]
    message: str
    """This sentence tells the user what is wrong."""
    remedy: str
    """This sentence tells the user what the repair does, or what they can do if there is no repair."""
    blocks: bool = True
    """`blocks` is True if the fault makes the provider refuse the next request."""
    repair: Repair | None = None
    by_saving: bool = False
    """`by_saving` is True if saving a copy mends the fault, with no edit."""
    call_ids: Mapping[int, str] = field(default_factory=dict)
    """`call_ids` maps the rows of tool calls and results to the new ids that a saved copy gives them."""
    respellings: Mapping[str, str] = field(default_factory=dict)
    """`respellings` maps ids and signatures, which are no part of any row's text,
    to what a saved copy has in their place."""


class Exam:
    """An `Exam` holds the context that the doctor checks, and evidence of what its provider accepted and refused."""

    def __init__(self, context: Context, compacts_at: int | None = None) -> None:
        self.context, self.session, self.compacts_at = context, context.session, compacts_at
        self.rows: list[int] = context.sent.tolist()
        self.content = lru_cache(_ROWS_IN_MEMORY)(context.content)
        errors = dict.fromkeys(failure.message[:_LONGEST_ERROR] for failure in reversed(self.session.failures))
        self._errors = {error: complaints_in(error) for error in errors}
        self.refusals = [error for error, found in self._errors.items() if found or not outside_cause(error)]
        """`refusals` lists the recorded errors that could be about the context, newest first."""
        api, model = self.session.traits.request_to, self.session.counted_model.lower()
        self.for_claude = is_claude(model) or (api == "anthropic" and not model)
        self.for_gpt = gpt_of(model) is not None or (api == "openai" and not model)

    @cached_property
    def unedited(self) -> "Exam":
        """Return the exam of the context without the unsaved edits, which is the context that the errors were about.

        Checks choose their suspect rows there, so that repairing one row does not cast suspicion on the next.
        """
        return Exam(derive(self.context.ledger)) if self.context.edits else self

    @cached_property
    def accepted(self) -> frozenset[int]:
        """Return the rows of the newest request that the session's present model is known to have answered."""
        calls, is_request = self.session.calls, bool(self.session.traits.request_to)
        # Anyone can have written the replies in a request, unless they come with usage.
        if not calls or calls[-1].model not in ("", self.session.model) or (is_request and not calls[-1].input):
            return frozenset()
        return frozenset(derive(self.context.ledger, call=len(calls) - 1).sent.tolist())

    def complains(self, *complaints: Complaint) -> bool:
        """Return whether any recorded error makes one of these complaints."""
        return any(found.intersection(complaints) for found in self._errors.values())

    def said(self, complaint: Complaint, pattern: str) -> list[str]:
        """Return the matches of a regular expression in the recorded errors that make this complaint, newest first."""
        errors = (error for error, found in self._errors.items() if complaint in found)
        return [match for error in errors for match in re.findall(pattern, error, re.IGNORECASE)]

    def suspects(self, *complaints: Complaint) -> bool:
        """Return whether a recorded error makes one of these complaints, or is a refusal that we cannot classify."""
        return self.complains(*complaints) or any(not self._errors[error] for error in self.refusals)

    def refuses(self, rows: Iterable[int], *complaints: Complaint) -> bool:
        """Return whether the provider should be taken to refuse these rows, given that they break one of its rules.

        Rows that were in an answered request are excused, unless a later error may make one of these complaints.
        """
        return self.suspects(*complaints) or not self.accepted.issuperset(rows)

    def message(self, row: int) -> Message:
        return self.context.message(row)

    def record(self, row: int) -> str:
        """Return the record that a row came from, as JSON text. A divider that an edit added gives an empty object."""
        return self.session.store.raw(self.message(row)) if row < len(self.session.messages) else "{}"

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [row for row in self.rows if self.context.kinds[row] in kinds]

    def still_live(self, rows: Collection[int]) -> list[int]:
        return live(self.context, rows)

    def newest_or_all(self, rows: Sequence[int]) -> list[int]:
        """Return those of the suspect rows that were not in the last answered request, or else all of them."""
        return [row for row in rows if row not in self.accepted] or list(rows)


def live(context: Context, rows: Collection[int]) -> list[int]:
    """Return, in order, those of the rows that are still sent in full."""
    return sorted(row for row in set(rows) if context.states[row] == State.LIVE)
