"""This module recognises tool calls that fetch a brief: an issue, a plan or a specification that sets out a task."""

import re
from functools import lru_cache

from inspector import tools
from inspector.tools import Purpose, shell
from inspector.tools.paths import base_name, is_prose

_NAMED_AS_A_BRIEF = re.compile(
    r"(?<![a-z])(?:plan|spec|specification|issue|ticket|task|brief|design|proposal|prd|rfc|todo|handoff)s?(?![a-z])",
    re.IGNORECASE,
)
_TRACKED = {"issue", "issues", "ticket", "story", "discussion", "pr", "mr", "pull"}
_FETCHING = {"get", "view", "show", "read", "fetch"}
_VIEWS_AN_ITEM = re.compile(rf"\b(?:{'|'.join(sorted(_TRACKED))}) (?:view|show|get)\b")
_ONLY_ITS_STATUS = re.compile(r"--json[ =](?![\w,]*(?:body|comments))\w")
_ADDRESS_OF_AN_ITEM = re.compile(r"/(?:issues?|pulls?|discussions|merge_requests|browse)/(?:[A-Z]+-)?\d+")
_DOWNLOADS = re.compile(r"\b(?:curl|wget|gh api|glab api)\b")
_SENDS = re.compile(r"(?:-X|--method) ?(?:POST|PUT|PATCH|DELETE)|\bmutation\b")
_NUMBER_OF_AN_ITEM = re.compile(r"(?:#|\b(?:issues?|pull|pr|discussions?|ticket|merge_requests)[ /#]+)(\d+)", re.I)
_KEY_OF_AN_ITEM = re.compile(r"\b[A-Z]{2,10}-\d+\b")
_ADDRESS = re.compile(r"https?://([^\s<>\"'()\[\]#?]+\w)")
_WORD = re.compile(r"[\w-]+")
_ENDING = re.compile(r"\.[A-Za-z]{2,4}\b")
_MOST_READ = 2000


def prose_read(tool: str, arguments: str, command: str) -> list[str]:
    """Return the paths of the prose files, such as Markdown or plain text, that a tool call reads."""
    if tools.purpose(tool) is Purpose.READ:
        paths = tools.files_named(arguments)
    else:
        paths = shell.files_read(command) if any(map(is_prose, _ENDING.findall(command))) else []
    return [path for path in paths if is_prose(path)]


def is_named_as_a_brief(path: str) -> bool:
    """Return whether a file's name, or its folder's, says that it is a plan, a specification or the like."""
    return _NAMED_AS_A_BRIEF.search("/".join(re.split(r"[/\\]", path)[-2:])) is not None


def loads_a_skill(tool: str, paths: list[str]) -> bool:
    """Return whether a tool call, which reads these prose files, loads the instructions of a skill."""
    return "skill" in tools.words_of(tool) or any(base_name(path) == "SKILL.md" for path in paths)


def what_is_fetched(tool: str, arguments: str, command: str) -> str:
    """Return the arguments or the command with which a tool call fetches from an issue tracker or the web.

    Any other call gives an empty string, as does a command that sends data or only asks for a status.
    """
    words = tools.words_of(tool)
    if tools.purpose(tool) is not Purpose.COMMAND:
        return arguments[:_MOST_READ] if words & {"fetch", "webfetch"} or _gets_an_item(tool) else ""
    command = command[:_MOST_READ]
    if not (_VIEWS_AN_ITEM.search(command) or _DOWNLOADS.search(command)):
        return ""
    return "" if _SENDS.search(command) or _ONLY_ITS_STATUS.search(command) else command


def is_tracked_item(tool: str, fetched: str) -> bool:
    """Return whether a fetch, as `what_is_fetched` returns it, is of an issue, a pull request or the like."""
    return _gets_an_item(tool) or bool(_VIEWS_AN_ITEM.search(fetched) or _ADDRESS_OF_AN_ITEM.search(fetched))


def _gets_an_item(tool: str) -> bool:
    return bool(tools.words_of(tool) & _TRACKED and tools.words_of(tool) & _FETCHING)


def refers_to(request: str, fetched: str, paths: list[str]) -> bool:
    """Return whether a user's request names one of these files, or the number, key or URL of the fetched item."""
    if any(base_name(path) in request for path in paths):
        return True
    if not fetched:
        return False
    items, addresses = _references_in(request)
    return not items.isdisjoint(_WORD.findall(fetched)) or any(each in fetched for each in addresses)


@lru_cache(maxsize=1024)
def _references_in(request: str) -> tuple[frozenset[str], tuple[str, ...]]:
    """Return the numbers and keys of items in a request, and its URLs. Each request is compared with every fetch."""
    items = frozenset([*_NUMBER_OF_AN_ITEM.findall(request), *_KEY_OF_AN_ITEM.findall(request)])
    return items, tuple(_ADDRESS.findall(request))
