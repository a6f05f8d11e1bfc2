"""This package reads and writes Claude Code's session files. In it, "the CLI" means Claude Code itself."""

import json
from pathlib import Path

from inspector.files import records
from inspector.files.json_values import mapping, mappings, string
from inspector.files.source import Source
from inspector.formats.agents.claude_code import folders, markup, window
from inspector.formats.agents.claude_code.extension import EXTENSION
from inspector.formats.agents.claude_code.headless import HEADLESS
from inspector.formats.agents.claude_code.lines import EDIT_NOTES, ORIGINAL, TITLES
from inspector.formats.agents.claude_code.reader import read, subagent, subagents_inside
from inspector.formats.agents.claude_code.remedies import REMEDIES
from inspector.formats.agents.claude_code.running import HOOK
from inspector.formats.agents.claude_code.settings import SETTINGS, USERS_FILE, setting_for
from inspector.formats.agents.claude_code.writer import resume, write
from inspector.formats.format import AgentSetting, Format, Metadata, Records
from inspector.formats.reading.blocks import block_content
from inspector.formats.reading.usage import anthropic_input
from inspector.model.session import Session
from inspector.text.wording import title_from


def _recognises(source: Source) -> bool:
    return any(
        "uuid" in record
        and "parentUuid" in record
        and record.get("type") in ("user", "assistant", "system", "attachment")
        for record in source.head
    ) or any(record.get("type") in ("file-history-snapshot", EDIT_NOTES, ORIGINAL) for record in source.head)


def _read_metadata(head: Records, tail: Records) -> Metadata:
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
    return Metadata(
        next(filter(None, titles), "") or _first_request(head), project, model, tokens, _window(head, tail, model)
    )


def _first_request(head: Records) -> str:
    typed = (r for r in head if r.get("type") == "user" and not r.get("isMeta") and "toolUseResult" not in r)
    texts = (block_content(mapping(record.get("message")).get("content")).text for record in typed)
    return title_from(markup.as_typed(text) for text in texts if not markup.is_injected(text))


def _window(head: Records, tail: Records, model: str) -> int | None:
    for record in reversed([*head, *tail]):
        attachment = mapping(record.get("attachment"))
        if attachment.get("type") == "model":
            return window.named(attachment)[1] or window.usual(model)
        if record.get("type") == "assistant" and (size := window.signed(records.dump(record), model)):
            return size
    return window.usual(model)


def _recall_folder(session: Session, copy: Path) -> Path:
    """Return the folder for a copy's cut text, which is inside the copy's own session folder.

    Claude Code reads such a folder from anywhere, and deletes it along with the session.
    """
    return copy.with_suffix("") / "cut"


def _recall_obstacle(session: Session, copy: Path) -> str:
    if folders.is_at_home(copy):
        return ""
    return "Claude Code will ask before it reads that folder, unless you resume with --add-dir and the folder's path."


FORMAT = Format(
    _recognises,
    read,
    write,
    subagent=subagent,
    subagent_files=folders.subagent_files,
    subagents_inside=subagents_inside,
    output_folders=folders.output_folders,
    files=folders.files,
    read_metadata=_read_metadata,
    drops_repeated_calls=True,
    compacts_by=window.compacts_by,
    setting=setting_for,
    settings=SETTINGS,
    long_cache=AgentSetting(
        "Claude Code",
        USERS_FILE,
        json.dumps({"promptCacheTtl": "1h"}),
        "It then asks for a cache that lasts an hour, which costs more to write.",
    ),
    headless=HEADLESS,
    extension=EXTENSION,
    recall_folder=_recall_folder,
    recall_obstacle=_recall_obstacle,
    resume=resume,
    session_variable="CLAUDE_CODE_SESSION_ID",
    remedies=REMEDIES,
    compaction_hook=HOOK,
)
