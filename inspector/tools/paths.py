"""This module handles file paths as a session spells them, in Windows or POSIX form, whichever system we run on."""

import ntpath
import posixpath
import re
from functools import lru_cache

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\\w")
_HOME = re.compile(r"^/(?:Users|home)/[^/]+/(?=.)")


def is_absolute(path: str) -> bool:
    """Return whether a path means the same from any folder. A path that starts with `~/` counts as absolute."""
    return path.startswith(("/", "~/")) or _WINDOWS_ROOT.match(path) is not None


@lru_cache(maxsize=1024)
def joined(*parts: str) -> str:
    """Join and normalise paths. Each part is relative to the one before it, unless it is absolute."""
    parts = parts[max((at for at, part in enumerate(parts) if is_absolute(part)), default=0) :]
    first = next(filter(None, parts), "")
    if _WINDOWS_ROOT.match(first):
        return ntpath.normpath(ntpath.join(*parts))
    whole = posixpath.join(*parts)
    # A relative path does not show which system it is from, so it gets forward slashes, to give each file one spelling.
    return posixpath.normpath(whole if first.startswith("/") else whole.replace("\\", "/"))


def identity(path: str) -> str:
    """Return a key that is equal for two spellings of one normalised path, ignoring letter case in a Windows path."""
    return ntpath.normcase(path) if _WINDOWS_ROOT.match(path) else path


def is_prose(path: str) -> bool:
    """Return whether a path has the extension of a text document, such as `.md` or `.txt`."""
    return path.lower().endswith((".md", ".mdx", ".txt", ".rst", ".adoc", ".org"))


def is_project_code(path: str) -> bool:
    """Return whether a change to a file can affect a build or a test. The path is relative if it is in the project."""
    return not (is_absolute(path) or is_prose(path))


def base_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]


def relative(text: str, project: str) -> str:
    """Return the text with the project's folder removed from the start of every path in it."""
    return _folder_pattern(project).sub("", text) if len(project) > 1 else text


@lru_cache(maxsize=64)
def _folder_pattern(project: str) -> re.Pattern[str]:
    if not _WINDOWS_ROOT.match(project):
        folder = project.rstrip("/") + "/"
        return re.compile(rf"(?<![\w.])(?:{re.escape(folder)}|{re.escape(_HOME.sub('~/', folder))})")
    names = re.split(r"[\\/]+", project.rstrip("\\/"))
    return re.compile(r"(?<![\w.\\/])" + "".join(re.escape(name) + r"[\\/]++" for name in names), re.IGNORECASE)
