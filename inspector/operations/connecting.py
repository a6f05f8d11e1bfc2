"""Install an agent's extension, say how an agent is connected, and remove the extension again.

Each operation is first worked out as `Changes`, which a front end shows, and `carry_out` then makes exactly those.
The installed folder holds a manifest of all that was written, so that nothing else is ever replaced or deleted.
"""

import hashlib
import heapq
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from inspector.files.json_lists import Addition, add_item, has_item, remove_item
from inspector.formats.extensions import Extension, Installation, SettingsEntry, version_numbers
from inspector.formats.folders import Folders
from inspector.formats.registry import NAMES, agent_named, format_named
from inspector.model.errors import InspectorError, cause_of
from inspector.model.session import Session
from inspector.replay.inside import first_threshold
from inspector.replay.policy import Policy
from inspector.replay.policy_file import policy_text, read_policy
from inspector.storage import program_command, write_whole

POLICY_FILE = "policy.toml"
_MANIFEST_FILE = "installed.json"
_REACH = 64 * 1024
_NEW_SETTINGS = "{\n}\n"


class _AddedEntry(msgspec.Struct, frozen=True):
    file: str
    addition: Addition
    made_file: bool


class _Manifest(msgspec.Struct, frozen=True):
    """A `_Manifest` lists what connecting wrote."""

    files: dict[str, str]
    """This maps the path of each file inside the extension's folder to its SHA-256."""
    entries: tuple[_AddedEntry, ...] = ()
    made_folders: int = 0
    """This counts the folders above the extension's own that had to be created."""


@dataclass(frozen=True)
class Connection:
    """A `Connection` says whether and how one agent is connected."""

    format: str
    folder: Path
    is_connected: bool = False
    is_current: bool = False
    """This is true if connecting again would change nothing, and false once our program has been upgraded or moved."""
    policy: Policy | None = None
    """This policy runs in place of the agent's own compaction."""


@dataclass(frozen=True)
class Changes:
    """`Changes` are all that connecting or removing does to the disk."""

    format: str
    folder: Path
    written: Mapping[Path, bytes] = field(default_factory=dict)
    """This maps each of our own files to the content to write."""
    edited: Mapping[Path, bytes] = field(default_factory=dict)
    """This maps each of the user's settings files to its whole new content."""
    deleted: Sequence[Path] = ()
    set_aside: Mapping[Path, Path] = field(default_factory=dict)
    """This maps each file that the user has changed, and that is in the way, to the name that it is moved to."""
    kept: Sequence[Path] = ()
    """These files of the user's stay in the extension's folder after the extension is removed."""
    emptied: Sequence[Path] = ()
    """These folders are deleted if nothing is left in them, innermost first."""

    @property
    def installed(self) -> list[Path]:
        """Return the files that hold a part of the extension once these changes are made."""
        return [*self.written, *self.edited] if self.written else []

    @property
    def all_kept(self) -> list[Path]:
        return [*self.kept, *self.set_aside.values()]

    def as_lines(self) -> list[str]:
        """Return the changes as a list for people, with a heading for each kind."""
        entry = "Add one entry to" if self.written else "Take our entry out of"
        kinds = {
            f"Write in {self.folder}": [path.relative_to(self.folder) for path in self.written],
            f"{entry} your settings, and leave the rest as it is": list(self.edited),
            "Delete": list(self.deleted),
            "Keep what you added or changed": self.all_kept,
        }
        groups = ([f"{heading}:", *(f"  {path}" for path in paths)] for heading, paths in kinds.items() if paths)
        return [line for group in groups for line in group]


def connectable() -> list[str]:
    """Return the formats of the agents that have an extension."""
    return [name for name in NAMES if format_named(name).extension]


def extension_of(name: str) -> Extension:
    if not (extension := format_named(name).extension if name in NAMES else None):
        raise InspectorError(f"{name} cannot be connected. Choose one of {', '.join(connectable())}.")
    return extension


def connection_of(name: str) -> Connection:
    """Return how an agent is connected. A policy file that cannot be read counts as no policy, as it cannot run."""
    folder = _folder_of(name)
    if (manifest := _manifest_in(folder)) is None:
        return Connection(name, folder)
    policy, is_current = None, False
    with suppress(InspectorError):
        policy = _policy_in(folder, manifest)
        changes = plan_connection(name, policy)
        is_current = all(_content(path) == data for path, data in {**changes.written, **changes.edited}.items())
    return Connection(name, folder, True, is_current, policy)


def policy_threshold(session: Session, window: int) -> int | None:
    """Return the size at which the user's policy runs in a session's agent, or None if no policy runs there.

    Only two small files are read, so this is quick enough to ask while a session opens. No policy runs in a
    session that cannot be resumed by itself, such as a subagent's.
    """
    if session.traits.cannot_save:
        return None
    # A hand-edited file may have no stage of ours switched on, which gives a `ValueError`.
    with suppress(InspectorError, ValueError):
        folder = _folder_of(session.format)
        if (manifest := _manifest_in(folder)) and (policy := _policy_in(folder, manifest)):
            return first_threshold(policy, window)
    return None


def warnings_for(name: str) -> list[str]:
    """Return sentences on what may keep an agent from running its extension. The agent itself is never started."""
    extension, folders = extension_of(name), Folders.of_user()
    warnings = [extension.obstacle(folders)]
    if (proved := extension.proved_version) and (files := format_named(name).files):
        used = _newest_version(files(folders), proved.key)
        if used and version_numbers(used) < version_numbers(proved.number):
            agent = agent_named(name)
            warnings.append(
                f"Your newest sessions are from {agent} {used}. The extension is known to run from {proved.number} on, "
                f"so update {agent} if it is not offered."
            )
    return list(filter(None, warnings))


def plan_connection(name: str, policy: Policy | None = None) -> Changes:
    """Return the changes that install an agent's extension, or that bring an installed one up to date."""
    extension, folder = extension_of(name), _folder_of(name)
    if policy and extension.cannot_compact:
        raise InspectorError(extension.cannot_compact)
    with _explaining():
        old = _manifest_in(folder)
        if old is None and os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise InspectorError(f"{folder} exists already, with files that are not ours. Move it away first.")
        old = old or _Manifest({}, made_folders=sum(not os.path.lexists(parent) for parent in folder.parents))
        installation = Installation(folder, program_command(), folder / POLICY_FILE if policy else None)
        # The agent loads nothing before the last of the extension's own files is there.
        files = {**({POLICY_FILE: policy_text(policy).encode()} if policy else {}), **extension.files(installation)}
        settings, entries = _with_entries(old.entries, extension.entries(installation))
        manifest = _Manifest({inside: _digest(data) for inside, data in files.items()}, entries, old.made_folders)
        ours = _unchanged(folder, old)
        in_the_way = [
            path
            for inside, data in files.items()
            if (path := folder / inside) not in ours and os.path.lexists(path) and _content(path) != data
        ]
        files = {_MANIFEST_FILE: msgspec.json.format(msgspec.json.encode(manifest)), **files}
        written = {folder / inside: data for inside, data in files.items()}
        return Changes(
            name,
            folder,
            written,
            edited={path: text.encode() for path, text in settings.items() if text is not None},
            deleted=[*(path for path in ours if path not in written), *_unwanted(settings)],
            set_aside={path: _free_name(path) for path in in_the_way},
        )


def plan_removal(name: str) -> Changes:
    """Return the changes that undo connecting. Whatever the user has added or edited since then stays."""
    folder = _folder_of(name)
    with _explaining():
        if (manifest := _manifest_in(folder)) is None:
            return Changes(name, folder)
        settings, _ = _with_entries(manifest.entries, ())
        ours = [*_unchanged(folder, manifest), folder / _MANIFEST_FILE]
        inner = {parent for path in map(folder.joinpath, manifest.files) for parent in path.parents}
        return Changes(
            name,
            folder,
            edited={path: text.encode() for path, text in settings.items() if text is not None},
            deleted=[*_unwanted(settings), *ours],
            kept=sorted(path for path in folder.rglob("*") if path not in ours and not path.is_dir()),
            emptied=[
                *sorted({folder, *inner} - set(folder.parents), reverse=True),
                *folder.parents[: manifest.made_folders],
            ],
        )


def carry_out(changes: Changes) -> None:
    """Make the changes. The manifest is written first and deleted last, so that a failure can always be cleaned up."""
    with _explaining():
        for path, new_name in changes.set_aside.items():
            path.rename(new_name)
        for path, data in changes.written.items():
            write_whole(path, data)
        for path, data in changes.edited.items():
            _replace_settings(path, data)
        for path in changes.deleted:
            path.unlink(missing_ok=True)
    for folder in changes.emptied:
        with suppress(OSError):
            folder.rmdir()


def _folder_of(name: str) -> Path:
    return extension_of(name).folder(Folders.of_user()).absolute()


def _newest_version(sessions: Iterable[Path], key: str) -> str:
    """Return the highest version number that the sessions written last give under this key, near either end."""
    pattern, found = re.compile(rb'"%s": ?"(\d{1,6}\.\d{1,6}\.\d{1,6})' % key.encode()), []
    with suppress(OSError):
        # The very newest files may be our own copies of old sessions, which keep the version of their originals.
        for path in heapq.nlargest(20, filter(Path.is_file, sessions), key=lambda path: path.stat().st_mtime):
            with path.open("rb") as file:
                found += pattern.findall(file.read(_REACH))
                file.seek(max(0, path.stat().st_size - _REACH))
                found += pattern.findall(file.read(_REACH))
    return max((version.decode() for version in found), key=version_numbers, default="")


def _manifest_in(folder: Path) -> _Manifest | None:
    try:
        return msgspec.json.decode((folder / _MANIFEST_FILE).read_bytes(), type=_Manifest)
    except (OSError, msgspec.DecodeError, ValueError):
        return None


def _policy_in(folder: Path, manifest: _Manifest) -> Policy | None:
    return read_policy(folder / POLICY_FILE) if POLICY_FILE in manifest.files else None


def _unchanged(folder: Path, manifest: _Manifest) -> list[Path]:
    """Return the files in the folder that still hold what we wrote."""
    paths = {path: manifest.files.get(path.relative_to(folder).as_posix()) for path in sorted(folder.rglob("*"))}
    return [path for path, digest in paths.items() if digest and digest == _digest(_content(path) or b"")]


def _with_entries(
    old: Sequence[_AddedEntry], new: Sequence[SettingsEntry]
) -> tuple[dict[Path, str | None], tuple[_AddedEntry, ...]]:
    """Replace our old entries in the user's settings files by the new ones, in memory.

    Return each file's new text, or None if the file should not exist, and the entries to record in the manifest.
    """
    texts: dict[Path, str | None] = {}
    added, missing = [], list(new)
    for entry in old:
        path = Path(entry.file)
        with _editing(path):
            text = texts[path] = texts[path] if path in texts else _settings_text(path)
            if text is None or not has_item(text, entry.addition):
                continue
            if (same := SettingsEntry(path, entry.addition.keys, entry.addition.item)) in missing:
                missing.remove(same)
                added.append(entry)
            else:
                text = remove_item(text, entry.addition)
                texts[path] = None if entry.made_file and text.split() in (["{", "}"], ["{}"]) else text
    for path, keys, item in missing:
        with _editing(path):
            text = texts[path] if path in texts else _settings_text(path)
            texts[path], addition = add_item(_NEW_SETTINGS if text is None else text, keys, item)
            added.append(_AddedEntry(str(path), addition, made_file=text is None))
    return texts, tuple(added)


def _unwanted(settings: Mapping[Path, str | None]) -> list[Path]:
    """Return the settings files that we made and that hold nothing any more."""
    return [path for path, text in settings.items() if text is None and path.exists()]


def _settings_text(path: Path) -> str | None:
    return path.read_bytes().decode() if path.exists() else None


def _replace_settings(path: Path, data: bytes) -> None:
    """Replace a user's file in one step, keeping its permissions and any link that leads to it."""
    if _content(path) == data:
        return
    real = path.resolve()
    mode = real.stat().st_mode if real.exists() else None
    write_whole(real, data)
    if mode is not None:
        real.chmod(mode)


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _free_name(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.yours-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def _editing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InspectorError(f"Nothing was changed, as {path} is not valid ({error}). Mend it first.") from error


@contextmanager
def _explaining() -> Iterator[None]:
    """Turn an `OSError` raised in the block into an `InspectorError` with a message for the user."""
    try:
        yield
    except OSError as error:
        cause = cause_of(error)
        raise InspectorError(f"{error.filename or 'A file'} cannot be changed: {cause}.") from error
