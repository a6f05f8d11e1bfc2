"""This module classifies a provider's error message by what it complains of.

The doctor needs the error because the file alone cannot show a foreign signature or a tool that is gone.
"""

import re
from enum import Enum

from inspector.summaries.overflow import THROTTLING, says_too_long


class Complaint(Enum):
    """A `Complaint` is a reason for which a provider refuses a request.

    Each value is a regular expression for the ways in which providers, gateways and agents word that reason.
    """

    IMAGE_COUNT = r"too (?:many|much) (?:total )?(?:images|media)|(?:number of|at most \d+|maximum of \d+) images?"
    IMAGE = r"(?<![a-z])images?(?![a-z]|.gen)|media.type"
    PDF = r"\bpdf|document\.source|file_data|document has no pages|file you uploaded"
    THINKING = r"signature|thinking.{0,60}(?:cannot be modified|invalid|required|must)|invalid.{0,40}thinking"
    REASONING = r"encrypted.content|decrypt|\brs_\w+|'reasoning'|reasoning item|\.content'?: array too long"
    TOOL_REFERENCE = r"tool.reference"
    ARGUMENTS = r"arguments|property.name|tool_?use\.input|input\[\d+\]\.input"
    TOOL_NAME = r"(?:tool_?use|function|input\[\d+\])\.name"
    CALL_ID = (
        r"ids? must be unique|duplicate.{0,40}id|tool_?use(?:\.|_)?id: string|"
        r"(?:call_id|tool_calls\[\d+\]\.id)'?: (?:string|empty)|tool call id was"
    )
    ITEM_ID = r"input\[\d+\]\.id\b|expected an id that"
    SERVER_TOOL = r"server_tool_use\.(?:id|name)|srvtoolu_\[|web_\w+_tool_result\.tool_use_id"
    THOUGHT_SIGNATURE = r"thought.?signature"
    FILTER = (
        r"usage polic|content.?(?:filter|polic|management|moderation)|flagged|data.?inspection|prohibited.content|"
        r"(?:inappropriate|sensitive|unsafe) content|content exists risk|considered high risk|"
        r"\bsafety\b(?!.settings)|safeguard|guardrail"
    )
    PAIRING = (
        r"tool_?result|tool use concurrency|no tool (?:output|call) found|tool.call.ids?\b|role '?tool|"
        r"function.(?:call|response) (?:turn|parts)"
    )
    ERROR_RESULT = r"is_error"
    EMPTY = r"empty|non-whitespace|\bblank\b"
    ENCODING = r"surrogate"
    SYSTEM_MESSAGE = r"role.{0,20}system|system.{0,20}(?:role|message)"
    BYTES = r"\b413\b|(?:request|payload|entity|body).{0,12}too.large|request exceeds the maximum (?:allowed )?size"
    TOKENS = r"context.(?:length|window).exceeded|ran out of room|context overflow"


# Errors about a rate or usage limit can mention sizes and tokens, yet waiting or paying mends them.
_ALLOWANCE = (
    rf"\b429\b|{THROTTLING}|per min|quota|usage limit|hit your .{{0,20}}limit|limit reached\W+resets|extra usage"
)
_BLOCKED_REPLY = r"(?<!input or )\b(?:output|response|reply)(?: \w+){0,2} (?:blocked|may contain)"
_SERVERS = "the connection or the provider's servers"
# A short word must start where a word does, or "upstream" would count as "stream" and "unterminated" as "terminated".
_OUTSIDE = {
    "a rate or usage limit": _ALLOWANCE + r"|credit|billing|(?<![a-z])balance(?!r)|\b402\b",
    "the sign-in or the key": (
        r"\b40[13]\b|\blog ?in\b|\bsign.?in\b|authenticat|unauthori|api.key|oauth|forbidden|(?:been|is|has) disabled"
    ),
    "a filter on the model's reply": _BLOCKED_REPLY,
    "the choice of model": r"\b404\b|model.{0,60}(?:not found|not exist|not supported|not available)",
    "the length of the reply": r"output token maximum",
    _SERVERS: (
        r"\b5\d\d\b|overloaded|server.error|internal|unavailable|capacity|high demand|timed? ?out|connect|socket|"
        r"network|\bterminated|fetch failed|(?<!up)(?<!down)stream|certificate"
    ),
}
_BAD_REQUEST = re.compile(r"\b4(?:00|13|22)\b(?! ?(?:ms|s\b|sec))")
_LOOSE = {Complaint.EMPTY, Complaint.THINKING, Complaint.REASONING, Complaint.ARGUMENTS, Complaint.SYSTEM_MESSAGE}
_INNER_NUMBER = re.compile(r"(?<=[.,\[])\d+")
"""`_INNER_NUMBER` matches a number that could pass for a status code, as in `messages.429.content` or `201,413
tokens`."""


def complaints_in(error: str) -> set[Complaint]:
    """Return what an error message complains of in the request. The set is empty if no known complaint matches."""
    error = _INNER_NUMBER.sub("0", error)
    if re.search(rf"{_ALLOWANCE}|{_BLOCKED_REPLY}", error, re.IGNORECASE):
        return set()
    found = {complaint for complaint in Complaint if re.search(complaint.value, error, re.IGNORECASE)}
    if Complaint.FILTER in found:
        # Some filters answer with a 403, and their advice can have any of our other words.
        return {Complaint.FILTER, *found & {Complaint.IMAGE}}
    if re.search(r"\b40[13]\b", error):
        return set()
    if exact := found & {Complaint.ITEM_ID, Complaint.SERVER_TOOL, Complaint.THOUGHT_SIGNATURE}:
        return exact
    if found & {Complaint.IMAGE_COUNT, Complaint.BYTES, Complaint.ERROR_RESULT}:
        # Such errors mention images in passing.
        found -= {Complaint.IMAGE, Complaint.PDF}
    if found & {Complaint.IMAGE, Complaint.PDF, Complaint.ERROR_RESULT, Complaint.TOOL_REFERENCE, Complaint.CALL_ID}:
        # Such an error may give the path to a block inside a `tool_result`, which says nothing about pairing.
        found.discard(Complaint.PAIRING)
    if not found and says_too_long(400, error):
        found.add(Complaint.TOKENS)
    # A dropped connection can be worded like one of the `_LOOSE` complaints, but it is never a refusal.
    return set() if outside_cause(error) and not _is_refusal(error) and found <= _LOOSE else found


def _is_refusal(error: str) -> bool:
    return bool(_BAD_REQUEST.search(error) or re.search(r"invalid|\brs_", error, re.IGNORECASE))


def outside_cause(error: str) -> str:
    """Return the cause of an error if it lies outside the session, such as "a rate or usage limit", or else ""."""
    error = _INNER_NUMBER.sub("0", error)
    cause = next((cause for cause, wording in _OUTSIDE.items() if re.search(wording, error, re.IGNORECASE)), "")
    # A gateway words the refusals that it passes on as faults of its own, but keeps their status.
    return "" if cause == _SERVERS and _BAD_REQUEST.search(error) else cause
