"""File paths as a session spells them. It may come from Windows or not, whichever system reads it."""

import ntpath
import posixpath
import re
from functools import lru_cache

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\\w")
_HOME = re.compile(r"^/(?:Users|home)/[^/]+/(?=.)")


def is_absolute(path: str) -> bool:
    """Whether the path is the same from any folder, as one in the home folder is too."""
    return path.startswith(("/", "~/")) or _WINDOWS_ROOT.match(path) is not None


def joined(*parts: str) -> str:
    """The path that these lead to, each relative to the one before unless it is absolute."""
    parts = parts[max((at for at, part in enumerate(parts) if is_absolute(part)), default=0) :]
    first = next(filter(None, parts), "")
    if _WINDOWS_ROOT.match(first):
        return ntpath.normpath(ntpath.join(*parts))
    whole = posixpath.join(*parts)
    # With no root to tell, one file must still have one spelling.
    return posixpath.normpath(whole if first.startswith("/") else whole.replace("\\", "/"))


def identity(path: str) -> str:
    """Equal for two spellings of one joined path, as Windows ignores case."""
    return ntpath.normcase(path) if _WINDOWS_ROOT.match(path) else path


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".txt", ".rst", ".adoc", ".org"))


def is_project_code(path: str) -> bool:
    """Whether a change to this file, which is given relative to the project, can change how a build or a test goes."""
    return not (is_absolute(path) or is_prose(path))


def base_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]


def relative(text: str, project: str) -> str:
    """The text with the project's folder taken off the paths that are in it."""
    return _folder_pattern(project).sub("", text) if len(project) > 1 else text


@lru_cache(maxsize=64)
def _folder_pattern(project: str) -> re.Pattern[str]:
    if not _WINDOWS_ROOT.match(project):
        folder = project.rstrip("/") + "/"
        return re.compile(rf"(?<![\w.])(?:{re.escape(folder)}|{re.escape(_HOME.sub('~/', folder))})")
    names = re.split(r"[\\/]+", project.rstrip("\\/"))
    return re.compile(r"(?<![\w.\\/])" + "".join(re.escape(name) + r"[\\/]++" for name in names), re.IGNORECASE)
