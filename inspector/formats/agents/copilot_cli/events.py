"""This module turns one Copilot CLI event into the pieces that become its rows."""

from collections.abc import Mapping

from inspector import tools
from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.formats import edit_notes
from inspector.formats.originals import marked_divider
from inspector.formats.reading.pieces import RecordPiece
from inspector.model.message import Content, Image, Kind

_INJECTED = {
    "system.notification": "notification",
    "skill.context_delivered": "skill",
    "session.mode_notice_delivered": "mode notice",
}
_SHELL = (
    "<user_shell_command_output>\nThe user executed a shell command directly in their terminal (exit code {code}).\n\n"
    "Command:\n{command}\n\nOutput:\n{output}\n</user_shell_command_output>"
)


def id_of(event: Record) -> str:
    return string(event.get("id"))


def data_of(event: Record) -> Record:
    return mapping(event.get("data"))


def is_typed(event: Record) -> bool:
    data = data_of(event)
    is_injected = data.get("source") not in (None, "", "user") or data.get("isAutopilotContinuation")
    return event.get("type") == "user.message" and not is_injected


def user_event(identifier: str, text: str, mark: Record) -> Record:
    """Return a `user.message` event for a summary or marker.

    The divider's mark is encoded in the message's `source`, as older releases refuse a file with an unknown field.
    """
    source = ":".join(map(str, (edit_notes.KEY, *mark[edit_notes.KEY].values())))
    return {"type": "user.message", "data": {"content": text, "source": source}, "id": identifier}


def mark_of(event: Record) -> Record:
    """Return the divider's mark that `user_event` encoded in an event's `source`."""
    name, *values = string(data_of(event).get("source")).split(":")
    return {name: dict(zip(("version", "divider", "author"), values, strict=False))}


def key_of(event: Record) -> str:
    """Return the id by which other events refer to this one, or an empty string if none can."""
    field = {"session.binary_asset": "assetId", "tool.user_requested": "toolCallId"}.get(string(event.get("type")))
    return string(data_of(event).get(field)) if field else ""


def references(event: Record) -> list[str]:
    """Return the ids by which this event may refer to others: those of its attachments and of its tool call."""
    assets = [string(item.get("assetId")) for item in _media(data_of(event))]
    return [*filter(None, assets), string(data_of(event).get("toolCallId"))]


def pieces(event: Record, referred: Mapping[str, Record]) -> list[RecordPiece]:
    """Return the pieces that become an event's rows. `referred` maps each event's `key_of` to that event's data."""
    data, kind = data_of(event), string(event.get("type"))
    if kind == "assistant.message":
        return _reply(data)
    images = tuple(
        Image(item["mimeType"], string(referred.get(string(item.get("assetId")), item).get("data")))
        for item in _media(data)
        if string(item.get("mimeType")).startswith("image/") and not item.get("omittedReason")
    )
    if kind == "user.message":
        content = Content(string(data.get("transformedContent")) or string(data.get("content")), images)
        speaker = marked_divider(mark_of(event)) or (Kind.USER if is_typed(event) else Kind.SYSTEM)
        return [
            RecordPiece(speaker, content, [], {"label": string(data.get("source"))} if speaker is Kind.SYSTEM else {})
        ]
    if kind == "tool.execution_complete":
        call, failed = string(data.get("toolCallId")), data.get("success") is False
        text = string(mapping(data.get("result")).get("content"))
        text = (failed and string(mapping(data.get("error")).get("message"))) or text
        if not data.get("isUserRequested"):
            return [RecordPiece(Kind.TOOL_RESULT, Content(text, images), [], {"tool_id": call, "error": failed})]
        command = string(mapping(referred.get(call, {}).get("arguments")).get("command"))
        code = count(mapping(data.get("shellExecution")).get("exitCode")) or int(failed)
        return [
            RecordPiece(
                Kind.USER, Content(_SHELL.format(code=code, command=command, output=text)), [], {"command": True}
            )
        ]
    if kind in _INJECTED and (text := string(data.get("content"))):
        return [RecordPiece(Kind.SYSTEM, Content(text), [], {"label": _INJECTED[kind]})]
    return []


def _media(data: Record) -> list[Record]:
    return mappings(data.get("attachments")) or mappings(mapping(data.get("result")).get("binaryResultsForLlm"))


def _reply(data: Record) -> list[RecordPiece]:
    found = []
    if thinking := string(data.get("reasoningText")):
        # Copilot CLI sends reasoning back only until it exits, so a resumed session does not send it.
        found.append(RecordPiece(Kind.THINKING, Content(thinking), [], {"abandoned": True}))
    if text := string(data.get("content")):
        found.append(RecordPiece(Kind.ASSISTANT, Content(text), [], {}))
    for call in mappings(data.get("toolRequests")):
        arguments = call.get("arguments", {})
        content = Content(arguments if isinstance(arguments, str) else tools.arguments_text(arguments))
        details = {"tool": string(call.get("name")), "tool_id": string(call.get("toolCallId"))}
        found.append(RecordPiece(Kind.TOOL_CALL, content, [call], details))
    return found
