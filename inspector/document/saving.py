"""Write an edited session as a new file. The original is never opened for writing."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inspector.context.derive import derive
from inspector.context.view import Context
from inspector.doctor.diagnosis import described, diagnose
from inspector.document.loading import Loaded, load
from inspector.files.source import Change
from inspector.formats.registry import format_named
from inspector.formats.writing.mending import replace_images
from inspector.model.errors import Progress, ReadError, SaveError, no_progress
from inspector.model.message import Content, Kind
from inspector.model.session import Action, Address, Author, Session
from inspector.text.wording import plural

_CAUSES = {errno.ENOSPC: "the disk is full", errno.EDQUOT: "your disk quota is used up"}
# No agent lists such a name, should a crash leave one behind.
_HIDDEN_PREFIX, _HIDDEN_SUFFIX = ".transcript-inspector-", ".tmp"
STILL_REFUSED = "The provider may still refuse this session:"


class SavedSession(NamedTuple):
    address: Address
    resume: str
    """The command that carries on from it, for PowerShell on Windows; empty if there is none."""
    advice: str = ""
    """How to carry on from it without a command, or a remark on the command."""
    copies_first: bool = False
    """The command begins by copying the file to the agent's own folder."""
    refused: tuple[str, ...] = ()
    """A sentence for each thing in it that the provider would refuse."""


def missed_by_saving(loaded: Loaded) -> str:
    """A warning if the file has gone on since it was read, or nothing."""
    change = loaded.source.change()
    if change is Change.GREW:
        agent = loaded.ledger.session.agent
        return f"{agent} has written more since this session was read. Reload it first, or the new session lacks that."
    if change is Change.REWRITTEN:
        return "The file was rewritten after it was read. Reload it first, or the new session is of the old text."
    return ""


def lacked_by_copy(context: Context, keep_removed: bool) -> str:
    """Sentences on what the user might expect in the new file and will not find, or nothing."""
    session, cuts = context.session, context.cuts.values()
    is_context_only, lacks = format_named(session.format).copy_is_context_only, []
    compacted = sum(len(c.rows) for c in cuts if c.author is Author.AGENT and c.action is Action.COMPRESS)
    if compacted and (is_context_only or not keep_removed):
        lacks.append(f"The copy leaves out the {plural(compacted, 'message')} that {session.agent} has compacted.")
    if is_context_only and keep_removed:
        lacks.append("This format has no place for what you cut, so that cannot be restored from the copy.")
    return " ".join(lacks)


def usual_folder(session: Session) -> Path:
    """Where a copy is beside the original."""
    folder = session.address.path.absolute().parent
    return folder.parent if session.traits.in_own_folder else folder


def save(
    loaded: Loaded,
    context: Context,
    folder: Path | None = None,
    keep_removed: bool = True,
    progress: Progress = no_progress,
) -> SavedSession:
    """Into `folder`, or beside the original. The file appears under its name only once it has been verified."""
    session = context.session
    writer = format_named(session.format).write
    if writer is None or session.traits.cannot_save:
        raise SaveError(session.traits.cannot_save)
    folder = (folder or usual_folder(session)).absolute()

    def write(fill: Callable[[Path], None], temporary: Path) -> None:
        fill(temporary)
        if context.images:
            replace_images(temporary, context.images)

    def verify(temporary: Path) -> None:
        try:
            reopened = derive(load(Address(temporary, output.session), progress).ledger)
        except ReadError as error:
            cause = str(error).removeprefix(f"Cannot open {temporary.name}: ")
            raise SaveError(f"Nothing was saved, as the new session could not be read back: {cause}") from error
        if len(reopened.sent) != len(context.sent) or any(
            a != b for a, b in zip(_sent(reopened), _sent(context), strict=True)
        ):
            raise SaveError("Nothing was saved: read back, the new session was not the one previewed.")

    try:
        diagnosis, draft = diagnose(context), context.draft(derive(context.ledger), keep_removed)
        # An error is evidence for as long as its cause is there. It can quote what is being left out, though.
        is_stuck = keep_removed and any(fault.blocks for fault in diagnosis.left_in_a_copy)
        failures = [failure.message for failure in session.failures] if is_stuck else []
        output = writer(replace(draft, call_ids=diagnosis.call_ids, failures=failures))
        path = folder / output.folder / output.name
        if output.folder:
            files = {output.name: output.write, **output.companions(path)}.items()
            write_new_folder(path, {name: partial(write, fill) for name, fill in files}, loaded.source.status, verify)
        else:
            write_new_file(path, partial(write, output.write), loaded.source.status, verify)
    except ReadError as error:
        raise SaveError(f"Nothing was saved. {error}") from error
    address, resume = Address(path, output.session), output.resume(path)
    refused = tuple(map(described, diagnosis.left_in_a_copy))
    if not resume:
        return SavedSession(address, "", output.advice, refused=refused)
    return SavedSession(
        address, resume.for_this_system(), resume.remark, copies_first=resume.copy is not None, refused=refused
    )


def write_new_file(
    path: Path, write: Callable[[Path], None], like: os.stat_result, verify: Callable[[Path], None] | None = None
) -> None:
    """All or nothing, never over another file, and never readable by more people than the file of `like`."""
    with _saving_in(path.parent):
        descriptor, name = tempfile.mkstemp(_HIDDEN_SUFFIX, _HIDDEN_PREFIX, path.parent)
        os.close(descriptor)
        temporary = Path(name)
        try:
            _fill(temporary, write)
            if verify:
                verify(temporary)
            _share(temporary, like)
            _name(temporary, path)
        finally:
            # Failing to tidy up must neither hide why the save failed nor deny one that worked.
            with suppress(OSError):
                temporary.unlink()


def write_new_folder(
    path: Path, files: Mapping[str, Callable[[Path], None]], like: os.stat_result, verify: Callable[[Path], None]
) -> None:
    """As `write_new_file`, for the folder of `path` with all of its files. Only the user can look into it."""
    folder = path.parent
    with _saving_in(folder.parent):
        temporary = Path(tempfile.mkdtemp(_HIDDEN_SUFFIX, _HIDDEN_PREFIX, folder.parent))
        try:
            for name, write in files.items():
                _fill(temporary / name, write)
                _share(temporary / name, like)
            verify(temporary / path.name)
            # A rename can replace an empty folder, but never one with anything in it.
            if os.path.lexists(folder):
                raise SaveError(f"Nothing was saved in {folder.parent}: {folder.name} exists already.")
            temporary.rename(folder)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)


@contextmanager
def _saving_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0) or (error.strerror or str(error)).lower()
        raise SaveError(f"Nothing was saved in {folder}: {cause}.") from error


def _fill(path: Path, write: Callable[[Path], None]) -> None:
    write(path)
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _share(temporary: Path, like: os.stat_result) -> None:
    """The agent has to be able to append to it, even if the original is read-only."""
    # Another group is other people.
    mode = like.st_mode & (0o666 if temporary.stat().st_gid == like.st_gid else 0o606) | 0o600
    # A file system without permissions may refuse, and then the file stays as private as it was made.
    with suppress(PermissionError):
        temporary.chmod(mode)


def _name(temporary: Path, path: Path) -> None:
    """Unlike a rename, a link never replaces anything, but not every file system has links."""
    try:
        os.link(temporary, path)
    except OSError:
        if os.path.lexists(path):
            raise SaveError(f"Nothing was saved in {path.parent}: {path.name} exists already.") from None
        temporary.rename(path)


def _sent(context: Context) -> Iterator[tuple[Kind, Content]]:
    return ((context.message(row).kind, context.content(row)) for row in context.sent.tolist())
