"""Write new files and folders whole or not at all, never over anything, and read a session back before it counts."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inspector.context.derive import derive
from inspector.context.view import Context
from inspector.document.loading import Loaded, load
from inspector.formats.writing.output import Output
from inspector.formats.writing.resuming import Resume
from inspector.model.errors import Progress, ReadError, SaveError, cause_of
from inspector.model.session import Address

_CAUSES = {errno.ENOSPC: "the disk is full", errno.EDQUOT: "your disk quota is used up"}
# No agent lists such a name, should a crash leave one behind.
_HIDDEN_PREFIX, _HIDDEN_SUFFIX = ".transcript-inspector-", ".tmp"

Filler = Callable[[Path], None]
"""A `Filler` is a callback that writes the content of the empty file at the given path."""


class Delivered(NamedTuple):
    """A `Delivered` describes a session or an export that has been written, and how to resume from it."""

    address: Address
    how: Resume | None = None
    advice: str = ""
    """This tells the user how to resume where there is no command for it, or else is a remark on the command."""
    refused: tuple[str, ...] = ()
    """These sentences name each thing in the new session that the provider would refuse."""
    tokens: int = 0
    """This is the size of the context, for a copy."""
    recall: Path | None = None
    """The agent can read back what was cut from this folder."""
    recall_obstacle: str = ""
    """This sentence says why the agent will not simply read the `recall` folder. It is empty if the agent will."""

    @classmethod
    def session(cls, output: Output, path: Path) -> "Delivered":
        how = output.resume(path)
        return cls(Address(path, output.session), how, how.remark if how else output.advice)

    @property
    def resume(self) -> str:
        """Return the shell command that resumes the new session (for PowerShell on Windows), or an empty text."""
        return self.how.for_this_system() if self.how else ""

    @property
    def copies_first(self) -> bool:
        """Return whether the resume command begins by copying the file to the agent's own folder."""
        return bool(self.how and self.how.copy)


def read_back(address: Address, is_as_previewed: Callable[[Context], bool], progress: Progress) -> Loaded:
    """Open a session that has just been written, and raise an error unless it is the one that was previewed."""
    try:
        loaded = load(address, progress)
        is_same = is_as_previewed(derive(loaded.ledger))
    except ReadError as error:
        cause = str(error).removeprefix(f"Cannot open {address.path.name}: ")
        raise SaveError(f"Nothing was saved, as the new session could not be read back: {cause}") from error
    if not is_same:
        raise SaveError("Nothing was saved: read back, the new session was not the one previewed.")
    return loaded


@contextmanager
def private_files(texts: Mapping[Path, str]) -> Iterator[None]:
    """Write these texts into new folders that only the user can read, and remove those again if the block fails."""
    by_folder: dict[Path, dict[Path, str]] = {}
    for path, text in texts.items():
        new = [folder for folder in path.parents if not os.path.lexists(folder)]
        if not new:
            raise SaveError(f"Nothing was saved: {path.parent} exists already.")
        by_folder.setdefault(new[-1], {})[path] = text
    written = []
    try:
        for folder, inside in by_folder.items():
            with _new_folder(folder) as temporary:
                _write_privately({temporary / path.relative_to(folder): text for path, text in inside.items()})
            written.append(folder)
        yield
    except BaseException:
        for folder in written:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def update_private_files(texts: Mapping[Path, str], under: Path) -> None:
    """Write those of these texts that their files do not hold yet, in private folders below the folder `under`."""
    with saving_in(under):
        _write_privately({path: text for path, text in texts.items() if not _holds(path, text)})


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode("utf-8", "replace")


def _write_privately(texts: Mapping[Path, str]) -> None:
    for path, text in texts.items():
        for folder in reversed([folder for folder in path.parents if not folder.exists()]):
            folder.mkdir(0o700)
        path.touch(0o600)
        _fill(path, partial(_write_text, text))


def _write_text(text: str, path: Path) -> None:
    path.write_bytes(text.encode("utf-8", "replace"))


def write_new_file(
    path: Path, write: Filler, like: os.stat_result, verify: Callable[[Path], None] | None = None
) -> None:
    """Write a new file atomically, after `verify` has accepted it, and never over another file.

    `like` is the original's status, and the new file is readable by no more people than the original.
    """
    with saving_in(path.parent):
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
    path: Path,
    files: Mapping[str, Filler],
    texts: Mapping[Path, str],
    like: os.stat_result,
    verify: Callable[[Path], None],
) -> None:
    """Write the new folder that holds `path` atomically, with the guarantees of `write_new_file`.

    The `files` get the original's permissions, and the `texts`, which may be anywhere inside the folder, are private.
    """
    with _new_folder(path.parent) as temporary:
        for name, write in files.items():
            _fill(temporary / name, write)
            _share(temporary / name, like)
        _write_privately({temporary / inside.relative_to(path.parent): text for inside, text in texts.items()})
        verify(temporary / path.name)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden, private folder to fill, and rename it to `folder` if the block succeeds."""
    with saving_in(folder.parent):
        temporary = Path(tempfile.mkdtemp(_HIDDEN_SUFFIX, _HIDDEN_PREFIX, folder.parent))
        try:
            yield temporary
            # A rename can replace an empty folder, but never one with anything in it.
            if os.path.lexists(folder):
                raise SaveError(f"Nothing was saved in {folder.parent}: {folder.name} exists already.")
            temporary.rename(folder)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)


@contextmanager
def saving_in(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and turn an `OSError` in the block into a `SaveError` for the user."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0) or cause_of(error)
        raise SaveError(f"Nothing was saved in {folder}: {cause}.") from error


def _fill(path: Path, write: Filler) -> None:
    write(path)
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _share(temporary: Path, like: os.stat_result) -> None:
    """Give a new file the original's permissions, and always let its owner write, as the agent has to append to it."""
    # If the copy cannot have the original's group, drop the group's permissions, or other people could read it.
    mode = like.st_mode & (0o666 if temporary.stat().st_gid == like.st_gid else 0o606) | 0o600
    # A file system without permissions may refuse, and then the file stays as private as it was made.
    with suppress(PermissionError):
        temporary.chmod(mode)


def _name(temporary: Path, path: Path) -> None:
    """Give a temporary file its final name without replacing an existing file.

    A hard link does that atomically, and a rename is used on file systems that have no links.
    """
    try:
        os.link(temporary, path)
    except OSError:
        if os.path.lexists(path):
            raise SaveError(f"Nothing was saved in {path.parent}: {path.name} exists already.") from None
        temporary.rename(path)
