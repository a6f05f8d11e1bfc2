"""What the two ends of a Claude Code file tell the session browser."""

from inspector.files import records
from inspector.files.json_values import mapping, mappings, string
from inspector.formats.agents.claude_code import window
from inspector.formats.agents.claude_code.lines import ORIGINAL, TITLES
from inspector.formats.format import Glance, Records
from inspector.formats.reading.blocks import block_content
from inspector.formats.reading.usage import anthropic_input
from inspector.text.headlines import title_from


def glance(head: Records, tail: Records) -> Glance:
    named = {string(record.get("type")): record for record in (*head, *tail)}
    titles = (string(named[kind].get(key)) for kind, key in TITLES.items() if kind in named)
    model, tokens = "", None
    for record in reversed(tail):
        message = mapping(record.get("message"))
        usage = mapping(message.get("usage"))
        usage = next(reversed(mappings(usage.get("iterations"))), usage)
        if not record.get("isSidechain") and (tokens := anthropic_input(usage)):
            model = string(message.get("model"))
            break
    opening = (mapping(record.get("record")) if record.get("type") == ORIGINAL else record for record in head)
    project = next(filter(None, (string(record.get("cwd")) for record in opening)), "")
    return Glance(
        next(filter(None, titles), "") or _first_request(head), project, model, tokens, _window(head, tail, model)
    )


def _first_request(head: Records) -> str:
    typed = (r for r in head if r.get("type") == "user" and not r.get("isMeta") and "toolUseResult" not in r)
    return title_from(block_content(mapping(record.get("message")).get("content")).text for record in typed)


def _window(head: Records, tail: Records, model: str) -> int | None:
    for record in reversed([*head, *tail]):
        attachment = mapping(record.get("attachment"))
        if attachment.get("type") == "model":
            return window.named(attachment)[1] or window.usual(model)
        if record.get("type") == "assistant" and (size := window.signed(records.dump(record), model)):
            return size
    return window.usual(model)
