"""What every check is given, and what it returns."""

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
"""Is given the context as the repairs before it have left it."""
BY_SAVING = "A saved copy is mended."
_LONGEST_ERROR, _ROWS_IN_MEMORY = 4000, 4000


@dataclass(frozen=True)
class Fault:
    kind: str
    rows: Sequence[int]
    message: str
    """A sentence on what is wrong."""
    remedy: str
    """A sentence on what the repair does, or on what the user can do if there is none."""
    blocks: bool = True
    """The next request would be refused."""
    repair: Repair | None = None
    by_saving: bool = False
    """Any saved copy is free of it."""
    call_ids: Mapping[int, str] = field(default_factory=dict)
    """The ids that a saved copy gives to these rows."""
    respellings: Mapping[str, str] = field(default_factory=dict)
    """What a saved copy has in place of these ids and signatures, which are no part of any row's text."""


class Exam:
    """A context, with the evidence on what its provider has accepted and refused."""

    def __init__(self, context: Context, compacts_at: int | None = None) -> None:
        self.context, self.session, self.compacts_at = context, context.session, compacts_at
        self.rows: list[int] = context.sent.tolist()
        self.content = lru_cache(_ROWS_IN_MEMORY)(context.content)
        errors = dict.fromkeys(failure.message[:_LONGEST_ERROR] for failure in reversed(self.session.failures))
        self._errors = {error: complaints_in(error) for error in errors}
        self.refusals = [error for error, found in self._errors.items() if found or not outside_cause(error)]
        """The errors that could be about the context, newest first."""
        api, model = self.session.traits.request_to, self.session.counted_model.lower()
        self.for_claude = is_claude(model) or (api == "anthropic" and not model)
        self.for_gpt = gpt_of(model) is not None or (api == "openai" and not model)

    @cached_property
    def unedited(self) -> "Exam":
        """Of the context that the errors were about. Suspects are chosen there, so a repair casts no new suspicion."""
        return Exam(derive(self.context.ledger)) if self.context.edits else self

    @cached_property
    def accepted(self) -> frozenset[int]:
        """The rows of the newest request that this model answered."""
        calls, is_request = self.session.calls, bool(self.session.traits.request_to)
        # Anyone can have written the replies in a request, unless they come with usage.
        if not calls or calls[-1].model not in ("", self.session.model) or (is_request and not calls[-1].input):
            return frozenset()
        return frozenset(derive(self.context.ledger, call=len(calls) - 1).sent.tolist())

    def complains(self, *complaints: Complaint) -> bool:
        return any(found.intersection(complaints) for found in self._errors.values())

    def said(self, complaint: Complaint, pattern: str) -> list[str]:
        """What a pattern finds in the errors that make this complaint, newest first."""
        errors = (error for error, found in self._errors.items() if complaint in found)
        return [match for error in errors for match in re.findall(pattern, error, re.IGNORECASE)]

    def suspects(self, *complaints: Complaint) -> bool:
        """Whether an error makes one of these complaints, or is in words that we do not know."""
        return self.complains(*complaints) or any(not self._errors[error] for error in self.refusals)

    def refuses(self, rows: Iterable[int], *complaints: Complaint) -> bool:
        """Whether a rule that these rows break counts. What the provider has answered since outweighs any rule."""
        return self.suspects(*complaints) or not self.accepted.issuperset(rows)

    def message(self, row: int) -> Message:
        return self.context.message(row)

    def record(self, row: int) -> str:
        """The record that a row came from, as JSON. A divider that an edit added has none."""
        return self.session.store.raw(self.message(row)) if row < len(self.session.messages) else "{}"

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [row for row in self.rows if self.context.kinds[row] in kinds]

    def still_live(self, rows: Collection[int]) -> list[int]:
        return live(self.context, rows)

    def newest_or_all(self, rows: Sequence[int]) -> list[int]:
        """Of these suspects, those that no accepted request held, or else all."""
        return [row for row in rows if row not in self.accepted] or list(rows)


def live(context: Context, rows: Collection[int]) -> list[int]:
    return sorted(row for row in set(rows) if context.states[row] == State.LIVE)
