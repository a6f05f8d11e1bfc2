"""This package is the only way by which a copy, a conversion or an export is written to disk.

`prepare` works out what would leave, with whatever must not get out already taken out, so that a front end can show it.
`deliver` writes exactly that, reads it back, and only then gives it its name.
"""

from pathlib import Path

from inspector.document.document import Snapshot
from inspector.model.errors import Progress, no_progress
from inspector.operations.delivery.converting import Handover, prepare_conversion, write_conversion
from inspector.operations.delivery.copying import PreparedCopy, prepare_copy, write_copy
from inspector.operations.delivery.disk import Delivered
from inspector.operations.delivery.exporting import PreparedExport, prepare_export, write_export
from inspector.operations.requests import Conversion, Copy, Delivery

STILL_REFUSED = "The provider may still refuse this session:"

__all__ = ["Delivered", "Handover", "Prepared", "PreparedCopy", "PreparedExport", "deliver", "prepare"]

Prepared = PreparedCopy | Handover | PreparedExport
"""A `Prepared` is a copy, a conversion or an export that is ready to be written.

Each has its `request`, the `snapshot` that it was made from, and `losses`: sentences on what does not go along.
"""


def prepare(request: Delivery, snapshot: Snapshot, progress: Progress = no_progress) -> Prepared:
    """Work out what a copy, a conversion or an export would contain, without leaving anything on disk."""
    if isinstance(request, Copy):
        return prepare_copy(request, snapshot)
    if isinstance(request, Conversion):
        return prepare_conversion(request, snapshot, progress)
    return prepare_export(request, snapshot, progress)


def deliver(prepared: Prepared, place: Path | None = None, progress: Progress = no_progress) -> Delivered:
    """Write a session into the folder `place`, or where its agent looks. For an export, `place` is the new file.

    No file is ever replaced, and a failure leaves nothing behind.
    """
    if isinstance(prepared, PreparedCopy):
        return write_copy(prepared, place, progress)
    if isinstance(prepared, Handover):
        return write_conversion(prepared, place, progress)
    return write_export(prepared, place or prepared.free_path(Path.cwd()), progress)
