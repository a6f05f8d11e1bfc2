"""Find the brief of a task: the issue, plan or page that a request points to, and that the agent then read."""

import re
from collections.abc import Iterator, Sequence

from inspector import tools
from inspector.context.deeds import Status, call_of, command_of, outcome_of, purpose_of
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.tools import Purpose, shell

_POINTER = re.compile(
    r"(?P<document>[\w.-]+\.(?:md|mdx|markdown|rst|txt|adoc|org))(?!\w)"
    r"|(?:/(?:issues|pull|discussions|merge_requests)/|(?<![\w&])#|\b(?i:issue|ticket|discussion) )"
    r"(?P<number>\d{1,7})\b"
    r"|\b(?P<ticket>[A-Z]{2,10}-\d{1,7})\b|https?://(?P<page>[^\s<>()\[\]\"']{8,200}\w)",
    re.ASCII,
)
_ABOUT_A_TICKET = re.compile(r"issue|ticket|discussion|\bpr view|pull", re.IGNORECASE)
_NO_BRIEFS = ("README.", "CHANGELOG.", "CLAUDE.", "AGENTS.", "REQUIREMENTS.TXT")
"""Files with these names are never briefs, because a request that names one of them asks for a change to it."""
_LONGEST_POINTING_REQUEST = 1500
"""Only requests up to this many characters are searched for a pointer. A longer request is its own brief."""
_ROWS_TO_FETCH_IT, _SMALLEST_BRIEF = 40, 300


def briefs_in(context: Context, rows: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each request among these rows that has a brief, oldest first, with the tool result that holds the brief."""
    for at, row in enumerate(rows):
        if context.message(row).is_request and (pointers := _pointers(context.session.typed(row))):
            later = rows[at + 1 : at + _ROWS_TO_FETCH_IT]
            fetched = [result for result in later if _fetches(context, result, pointers)]
            if fetched:
                yield row, fetched[0]


def _pointers(request: str) -> list[re.Match[str]]:
    return list(_POINTER.finditer(request)) if len(request) <= _LONGEST_POINTING_REQUEST else []


def _fetches(context: Context, result: int, pointers: Sequence[re.Match[str]]) -> bool:
    if context.kinds.item(result) != Kind.TOOL_RESULT or context.states.item(result) != State.LIVE:
        return False
    purpose, call = purpose_of(context, result), call_of(context, result)
    if context.message(result).size < _SMALLEST_BRIEF or purpose in (Purpose.EDIT, Purpose.PLAN, Purpose.SEARCH):
        return False
    text = context.original(call).text
    files = [*tools.files_named(text), *shell.files_read(command_of(context, call))]
    asked = f"{context.message(call).tool} {text[:1000]}"
    # A subagent's prompt may repeat the pointer, but its answer is not the brief itself.
    is_delegated = "prompt" in (given := tools.arguments(text)) and "url" not in given
    if is_delegated or not any(_names(pointer, files, asked) for pointer in pointers):
        return False
    return outcome_of(context, result).status is Status.SUCCEEDED


def _names(pointer: re.Match[str], files: Sequence[str], asked: str) -> bool:
    """Return whether a tool call fetches the document, ticket or page that `pointer` matched in a request.

    `files` are the files that the tool call reads, and `asked` is its tool's name and arguments.
    """
    if pointer["document"]:
        is_read = any(path.endswith(pointer["document"]) for path in files)
        return is_read and not pointer["document"].upper().startswith(_NO_BRIEFS)
    page = pointer["page"] or ""
    if number := pointer["number"] or next((each["number"] for each in _POINTER.finditer(page) if each["number"]), ""):
        return bool(re.search(rf"\b{number}\b", asked) and _ABOUT_A_TICKET.search(asked))
    return (pointer["ticket"] or f"://{page}") in asked
