"""Count a session's rows with tiktoken, before any calibration.

Counting a row means loading its text, so only the rows that are asked for are counted.
"""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.text.dividers import divider_text
from inspector.tokens import tokenizer
from inspector.tokens.arguments import as_sent
from inspector.tokens.images import TYPICAL_TOKENS, image_tokens
from inspector.tokens.timing import Flags, Floats, Ints

_PDF_PAGE = re.compile(rb"/Type\s*/Page\b")
_TOKENS_PER_PAGE = 2000
_BYTES_PER_PAGE = 50_000
_CHARACTERS_PER_TOKEN = 3.8
_TOKENS_AT_ONCE = 500_000
_PRIOR_TOKENS = 1000
"""A kind of row needs about this many counted tokens before its own ratio outweighs `_CHARACTERS_PER_TOKEN`."""


@dataclass(frozen=True, eq=False)
class Tally:
    """A `Tally` holds the raw tokens of each row's text and images, either counted or guessed."""

    session: Session
    text: Floats
    images: Floats
    exact: Flags
    """This array flags the rows that have been counted. The other rows are guessed from their length."""
    documents: Flags
    """This array flags the rows that hold a PDF. The PDF's guessed tokens are included in `images`."""
    row_facts: dict[object, tuple[Flags, NDArray[np.object_]]] = field(default_factory=dict, repr=False)
    """This holds the cache of each `cached_per_row` function, as every ledger of one reading shares the tally."""

    @classmethod
    def guess(cls, session: Session) -> "Tally":
        text = np.array([message.size for message in session.messages], dtype=np.float64) / _CHARACTERS_PER_TOKEN
        images = np.array([message.images for message in session.messages], dtype=np.float64) * TYPICAL_TOKENS
        return cls(session, text, images, np.zeros(len(text), dtype=np.bool_), np.zeros(len(text), dtype=np.bool_))

    def counting(self, rows: Iterable[int], progress: Progress = no_progress) -> "Tally":
        text, images, exact, documents = self.text.copy(), self.images.copy(), self.exact.copy(), self.documents.copy()
        wanted, model = [row for row in rows if not exact[row]], self.session.counted_model
        # A small amount of text is counted in one batch, which is quicker. A large amount is counted row by row, to
        # save memory.
        waiting: dict[int, str] = {}
        at_once = text[wanted].sum() < _TOKENS_AT_ONCE
        for done, row in enumerate(wanted):
            progress(done / len(wanted))
            content = self.session.content(row)
            sent, text[row] = content.text, 0
            if self.session.messages[row].kind is Kind.TOOL_CALL:
                sent, text[row] = as_sent(sent, model)
            elif self.session.traits.request_to and not self.session.messages[row].label:
                sent = divider_text(self.session.messages[row].kind, sent)
            if at_once:
                waiting[row] = sent
            else:
                text[row] = text[row] + tokenizer.count(sent)
            pictures = sum(image_tokens(image, model) for image in content.images)
            images[row] = pictures + sum(map(_document_tokens, content.documents))
            exact[row], documents[row] = True, bool(content.documents)
        stubs = (stub for cut in self.session.cuts for stub in cut.stubs)
        text[list(waiting)] += tokenizer.count_each(list(waiting.values()), later=stubs)
        return Tally(self.session, text, images, exact, documents)

    def estimating(self, rows: Flags, guess: "Tally", kinds: Ints) -> "Tally":
        """Return a tally in which these rows are estimated from `guess`, even if they have been counted.

        The tokens for each character are those of the other rows of the same kind, which must all be counted.
        """
        counted, guessed = (np.bincount(kinds, text * ~rows) + _PRIOR_TOKENS for text in (self.text, guess.text))
        text = np.where(rows, guess.text * (counted / guessed)[kinds], self.text)
        return Tally(self.session, text, np.where(rows, guess.images, self.images), ~rows, self.documents & ~rows)

    def carried_to(self, session: Session) -> "Tally":
        """Return a tally for a later reading of the same file, in which the unchanged rows keep their counts."""
        fresh = Tally.guess(session)
        if session.counted_model != self.session.counted_model:
            return fresh
        same = unchanged_rows(self.session, session)
        fresh.text[same], fresh.images[same] = self.text[same], self.images[same]
        fresh.exact[same], fresh.documents[same] = self.exact[same], self.documents[same]
        return fresh


def guessed_tokens(text: str) -> float:
    return len(text) / _CHARACTERS_PER_TOKEN


def unchanged_rows(earlier: Session, later: Session) -> Ints:
    """Return the rows that have the same number and the same text in two readings of one file."""
    pairs = enumerate(zip(earlier.messages, later.messages, strict=False))
    return np.array([row for row, (old, new) in pairs if (old.id, old.ref) == (new.id, new.ref)], dtype=np.int64)


def _document_tokens(data: str) -> int:
    """Guess the tokens of a base64 PDF from its pages. Reported usage replaces the guess where there is any."""
    try:
        content = base64.b64decode(data)
    except ValueError:
        return _TOKENS_PER_PAGE
    # The pages of a PDF whose objects are compressed cannot be seen from outside.
    return _TOKENS_PER_PAGE * (len(_PDF_PAGE.findall(content)) or len(content) // _BYTES_PER_PAGE + 1)
