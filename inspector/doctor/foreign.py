"""These checks find ids and signatures that another provider or account wrote, and that this provider refuses."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from inspector.doctor.errors import Complaint
from inspector.doctor.exam import BY_SAVING, Exam, Fault
from inspector.doctor.repairs import dropping, removing_calls
from inspector.model.message import Kind
from inspector.text.wording import plural

_OWN_SERVER_TOOLS = ("srvtoolu_", "mcptoolu_")
_PREFIXES = {
    "message": "msg",
    "reasoning": "rs",
    "function_call": "fc",
    "function_call_output": "fc",
    "custom_tool_call": "ctc",
    "custom_tool_call_output": "ctc",
    "web_search_call": "ws",
}
"""`_PREFIXES` maps each type of item in OpenAI's Responses API to the prefix that its id must have."""
_SOUND_ITEM_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NAMED_ID = r"\.id'?: '([^']{6,})'\. Expected an ID that begins with '(\w+?)_?'"
_SIGNATURE = re.compile(r'"thought_?[sS]ignature": ?"([\w+/=-]+)"')
_SIGNATURE_OF_A_TEXT = re.compile(r'"(?:text|thinking)Signature": ?"([\w+/=-]+)"')
_UNCHECKED_SIGNATURE = "skip_thought_signature_validator"
"""Google documents this signature for a history that Gemini did not write. It turns Gemini's check off."""


def server_tool_faults(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for calls of a tool that another provider ran itself, such as a web search, if Claude refuses them.

    The repair removes the calls. A new id would not do, because Claude also wants its own ciphertext in the result.
    """
    if not exam.complains(Complaint.SERVER_TOOL):
        return
    # Such a tool can also be filed as a part of the reply.
    in_reply = {row for row in exam.of_kind(Kind.ASSISTANT) if exam.message(row).tool_id}
    by_provider = (row for row in exam.rows if exam.message(row).by_provider or row in in_reply)
    if rows := [row for row in by_provider if not exam.message(row).tool_id.startswith(_OWN_SERVER_TOOLS)]:
        calls = plural(len({exam.message(row).tool_id for row in rows}), "call")
        message = f"Another provider ran a tool of its own, such as a web search, in {calls}."
        remedy = "Leave a note in place of each such call and its result."
        yield Fault("foreign_id", rows, message, remedy, repair=removing_calls(rows))


def item_id_faults(exam: Exam) -> Iterator[Fault]:
    """Yield faults for items whose ids OpenAI's Responses API refuses, because another provider wrote them.

    The error names only the first such id, so the others are found by comparing each id with its item's type.
    """
    if not exam.complains(Complaint.ITEM_ID):
        return
    stated = (re.search(_NAMED_ID, error) for error in exam.refusals)
    named = {match[1]: match[2] for match in stated if match}
    prefixes: dict[str, str] = {}
    rows, reasoning = [], []
    for row in exam.rows:
        record = exam.record(row)
        found = dict(_unsound_items(json.loads(record))) | {name: named[name] for name in named if name in record}
        if exam.message(row).kind is Kind.THINKING:
            reasoning += [row] if "rs" in found.values() else []
        elif others := {name: prefix for name, prefix in found.items() if prefix != "rs"}:
            rows.append(row)
            prefixes |= others
    if reasoning:
        # Under any other id the provider would look for this reasoning in its own store, and not find it.
        message = f"Another provider wrote the reasoning in {plural(len(reasoning), 'row')}."
        remedy = "Drop it; the replies and calls that it led to stay."
        yield Fault("foreign_reasoning", reasoning, message, remedy, repair=dropping(reasoning))
    if rows:
        message = f"Another provider or a gateway gave {plural(len(prefixes), 'item')} an id that this one refuses."
        ids = {name: f"{prefix}_{_digest(name)}" for name, prefix in prefixes.items()}
        yield Fault("foreign_id", rows, message, "A saved copy gives each a new id.", by_saving=True, respellings=ids)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def _unsound_items(record: Any) -> Iterator[tuple[str, str]]:
    """Yield each item id in a record that the Responses API would refuse, with the prefix that the id should have.

    The item may be the record itself, or be nested one level inside it.
    """
    for item in (record, *record.values()) if isinstance(record, dict) else ():
        if isinstance(item, dict) and isinstance(name := item.get("id"), str) and name:
            # An agent's own record can be of the type "message" too, but only an item has its role beside that.
            is_item = item.get("type") != "message" or "role" in item
            prefix = _PREFIXES.get(str(item.get("type"))) if is_item else None
            if prefix and not (name.startswith(prefix) and _SOUND_ITEM_ID.fullmatch(name)):
                yield name, prefix


def signature_faults(exam: Exam) -> Iterator[Fault]:
    """Yield a fault if Gemini refuses a thought signature, as it does one from another account or model.

    Nothing shows which signature is the foreign one, so a saved copy replaces them all.
    """
    if not exam.complains(Complaint.THOUGHT_SIGNATURE) or exam.said(Complaint.THOUGHT_SIGNATURE, "missing"):
        return
    found = {row: _signatures(exam.record(row)) for row in exam.of_kind(Kind.TOOL_CALL, Kind.THINKING, Kind.ASSISTANT)}
    if voided := {signature: _UNCHECKED_SIGNATURE for signatures in found.values() for signature in signatures}:
        rows = [row for row, signatures in found.items() if signatures]
        message = "Gemini refuses a thought signature, as it does one of another account or model."
        yield Fault("foreign_signature", rows, message, BY_SAVING, by_saving=True, respellings=voided)


def _signatures(record: str) -> set[str]:
    of_texts = _SIGNATURE_OF_A_TEXT.findall(record) if re.search(r'"model": ?"[^"]*gemini', record) else ()
    return {*_SIGNATURE.findall(record), *of_texts} - {_UNCHECKED_SIGNATURE}
