"""Read a session again while its agent writes, and carry the user's edits over."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.context.row_cache import carry_facts_over
from inspector.context.turns import turns_of
from inspector.document.document import UndoStep
from inspector.document.loading import Loaded, load
from inspector.document.portable import Names, Resolver, portable
from inspector.model.errors import Progress, no_progress


class Reloaded(NamedTuple):
    loaded: Loaded
    done: list[UndoStep]
    undone: list[UndoStep]
    lost: int
    """This counts the applied steps that no longer fit, as when the agent has compacted their messages."""
    old_names: Names
    resolver: Resolver

    def new_row(self, row: int) -> int | None:
        return self.resolver.row(self.old_names.name(row))


def reload(
    earlier: Loaded, done: Sequence[UndoStep], undone: Sequence[UndoStep], progress: Progress = no_progress
) -> Reloaded:
    """Read a session's file again, and carry the undo and redo steps over to the new reading.

    Only what was appended is parsed and counted, unless the file was rewritten.
    """
    session = earlier.ledger.session
    loaded = load(session.address, progress, earlier)
    carry_facts_over(earlier.ledger, loaded.ledger)
    loaded.ledger.prepare()
    _ = turns_of(loaded.ledger).steps
    old_names, resolver = Names(session), Resolver(Names(loaded.ledger.session), loaded.ledger)
    applied = resolver.resolve(portable(done, old_names))
    redoable = resolver.resolve(portable(undone[::-1], old_names))
    return Reloaded(loaded, applied, redoable[::-1], len(done) - len(applied), old_names, resolver)
