"""This package is the format for ATIF trajectories, the record that Harbor and other tools keep of an agent's run."""

from collections.abc import Iterator

from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.formats.agents.atif.reader import AtifStore, is_trajectory, project_of, read, run_by, trial_title
from inspector.formats.agents.atif.steps import is_injected, is_subagents, is_terminus, parts_content, results_of
from inspector.formats.format import AgentSetting, Format, Metadata, Records, WantedThreshold
from inspector.model.message import Kind
from inspector.model.session import Address, Session
from inspector.text.numbers import format_tokens
from inspector.text.wording import title_from


def _read_metadata(head: Records, tail: Records) -> Metadata:
    trajectory = next(filter(is_trajectory, head), {})
    steps = [step for step in mappings(trajectory.get("steps")) if not is_subagents(step)]
    typed = (step for step in steps if step.get("source") == "user" and not is_injected(step))
    requests = (parts_content(step.get("message")).text for step in typed)
    single = (step for step in reversed(steps) if count(step.get("llm_call_count")) <= 1)
    sizes = (count(mapping(step.get("metrics")).get("prompt_tokens")) for step in single)
    model = string(mapping(trajectory.get("agent")).get("model_name"))
    return Metadata(title_from(requests), project_of(trajectory), model, next(filter(None, sizes), None))


def _subagent(session: Session, row: int) -> Address | None:
    """Return the address of the subagent that the tool call in this row started, or None.

    The subagent must be inside the same file or in a file beside it. No other path in the file is followed.
    """
    message, store, path = session.messages[row], session.store, session.address.path
    if message.kind is not Kind.TOOL_CALL or not isinstance(store, AtifStore):
        return None
    for reference in _references(store.records[message.id], message.tool_id):
        if (embedded := string(reference.get("trajectory_id"))) in store.embedded:
            return Address(path, embedded)
        name = string(reference.get("trajectory_path"))
        if beside := next((other for other in path.parent.glob("*.json") if other.name == name), None):
            return Address(beside)
    return None


def _subagents_inside(session: Session) -> list[str]:
    return sorted(session.store.embedded) if isinstance(session.store, AtifStore) else []


def _references(step: Record, call: str) -> Iterator[Record]:
    for result in results_of(step):
        if result.get("source_call_id") in (call, None):
            yield from mappings(result.get("subagent_trajectory_ref"))


def _setting(wanted: WantedThreshold) -> AgentSetting | None:
    if not is_terminus(wanted.session.agent):
        return None
    text = f"--agent-kwarg proactive_summarization_threshold={wanted.window - wanted.threshold}"
    note = (
        f"It compacts at {format_tokens(wanted.threshold)} with this window. This is from Harbor's code, and untried."
    )
    return AgentSetting("Terminus 2", "the command `harbor run`", text, note)


FORMAT = Format(
    lambda source: any(map(is_trajectory, source.head)),
    read,
    subagent=_subagent,
    subagents_inside=_subagents_inside,
    read_metadata=_read_metadata,
    metadata_beside=lambda path, metadata: metadata._replace(title=trial_title(path) or metadata.title),
    run_by=run_by,
    setting=_setting,
)
