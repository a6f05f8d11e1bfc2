"""This package is the format for GitHub Copilot CLI, which keeps a folder with a log of events for each session."""

from collections.abc import Iterator
from pathlib import Path

from inspector.files.json_values import count, string
from inspector.files.source import Source
from inspector.formats.agents.copilot_cli.events import data_of, is_typed
from inspector.formats.agents.copilot_cli.reader import OWN_PROVIDER, CopilotStore, project_of, read, title_beside
from inspector.formats.agents.copilot_cli.setup import CopilotSetup
from inspector.formats.agents.copilot_cli.usage import reported_call, usage_in
from inspector.formats.agents.copilot_cli.writer import LOG, resume, write
from inspector.formats.folders import Folders
from inspector.formats.format import AgentSetting, Format, Metadata, Records, WantedThreshold
from inspector.formats.originals import listing_beside
from inspector.model.message import Kind
from inspector.model.session import Address, Session
from inspector.text.wording import title_from

_USUAL_SHARE, _UNKNOWN_MODELS_WINDOW = 0.8, 128_000


def _recognises(source: Source) -> bool:
    return any(event.get("type") == "session.start" and "sessionId" in data_of(event) for event in source.head)


def _sessions_folder(folders: Folders) -> Path:
    return (folders.variable("COPILOT_HOME") or folders.home / ".copilot") / "session-state"


def _files(folders: Folders) -> Iterator[Path]:
    """Yield the session logs in Copilot CLI's folder, including those of early releases, which are single files."""
    folder = _sessions_folder(folders)
    yield from folders.glob(folder, f"[!.]*/{LOG}")
    yield from folders.glob(folder, "*.jsonl")


def _subagents_inside(session: Session) -> list[str]:
    return list(dict.fromkeys(session.store.history.owners.values())) if isinstance(session.store, CopilotStore) else []


def _subagent(session: Session, row: int) -> Address | None:
    message, store = session.messages[row], session.store
    started = isinstance(store, CopilotStore) and message.tool_id in store.history.owners.values()
    return Address(session.address.path, message.tool_id) if started and message.kind is Kind.TOOL_CALL else None


def _read_metadata(head: Records, tail: Records) -> Metadata:
    own = [event for event in (*head, *tail) if not event.get("agentId")]
    usage = next(filter(None, map(usage_in, reversed(own))), {})
    call, title = reported_call(usage), title_from(string(data_of(e).get("content")) for e in own if is_typed(e))
    project = next(filter(None, map(project_of, head)), "")
    setup = CopilotSetup()
    for event in own:
        setup.note(event)
    model = call.model or setup.model
    window = count(usage.get("maxPromptTokens")) or setup.window or setup.usual_window(model)
    return Metadata(title, project, model, call.input, window)


def _metadata_beside(path: Path, metadata: Metadata) -> Metadata:
    if path.name != LOG:
        return metadata
    return metadata._replace(
        title=title_beside(path) or metadata.title, tokens=listing_beside(path)[1] or metadata.tokens
    )


def _setting(wanted: WantedThreshold) -> AgentSetting | None:
    """Return the environment variable that makes Copilot CLI compact at the wanted threshold.

    It is a share of the window, which no model can overflow. It is proved only with the user's own provider, so the
    result is None for GitHub's models.
    """
    if wanted.session.provider != OWN_PROVIDER:
        return None
    share = wanted.as_share(min(wanted.threshold, wanted.usual_threshold), _UNKNOWN_MODELS_WINDOW)
    if share.value > _USUAL_SHARE:
        return None
    text, note = f"COPILOT_BACKGROUND_COMPACTION_THRESHOLD={share.value}", f"{share.note} It goes by its own estimate."
    return AgentSetting("Copilot CLI", "its environment", text, note, share.tokens, share.needs_window)


def _recall_obstacle(session: Session, copy: Path) -> str:
    if copy.parent.parent.resolve() == _sessions_folder(Folders.of_user()).resolve():
        return ""
    return "Copilot CLI will ask before it reads that folder, unless you resume with --add-dir and the folder's path."


FORMAT = Format(
    _recognises,
    read,
    write,
    subagent=_subagent,
    subagents_inside=_subagents_inside,
    files=_files,
    read_metadata=_read_metadata,
    metadata_beside=_metadata_beside,
    setting=_setting,
    setting_reach="share",
    recall_folder=lambda session, copy: copy.parent / "files" / "cut",
    recall_obstacle=_recall_obstacle,
    resume=resume,
)
