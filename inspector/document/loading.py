"""Read and count a session. Everything here is safe to run off the window's thread."""

from typing import NamedTuple

from inspector.context.ledger import Ledger
from inspector.files.source import Source
from inspector.formats.registry import read_session
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Address
from inspector.tokens.counts import count_session
from inspector.tokens.tally import Tally
from inspector.tokens.windows import window_of

_READING_SHARE = 0.7


class Loaded(NamedTuple):
    ledger: Ledger
    source: Source


def load(address: Address, progress: Progress = no_progress, earlier: Loaded | None = None) -> Loaded:
    """Read a session and count its tokens. Rows that are no longer sent are only estimated.

    With `earlier`, only what was appended to the file since then is parsed and counted.
    """
    session, source = read_session(address, lambda share: progress(share * _READING_SHARE), earlier and earlier.source)
    window_of(session)  # For a rare model this imports the price list, which the window's thread must not wait for.
    tally = earlier.ledger.fullest_tally.carried_to(session) if earlier else Tally.guess(session)
    counts = count_session(tally, lambda share: progress(_READING_SHARE + share * (1 - _READING_SHARE)))
    return Loaded(Ledger(session, counts), source)
