"""This module builds a `Session` from an ATIF trajectory, whose steps only approximate what was sent to the model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from inspector import tools
from inspector.files.json_values import Record, as_count, listed, mapping, mappings, string
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats.agents.atif.compactions import AtifCompaction, compactions
from inspector.formats.agents.atif.steps import (
    call_of,
    is_injected,
    is_subagents,
    is_terminus,
    marks_compaction,
    parts_content,
    reply_rows,
    result_rows,
    said_rows,
)
from inspector.formats.reading.builder import SessionBuilder
from inspector.formats.reading.memory_store import MemoryStore, numbered_records, row_with_text
from inspector.formats.reading.reasoning import reasoning_lapses
from inspector.model.errors import ReadError
from inspector.model.message import Content, Kind, Message
from inspector.model.session import Action, Address, Problem, Session, Traits
from inspector.text.wording import one_line, plural

_AFTER_NAME = " (ATIF)"
_CANNOT_SAVE = "A trajectory is the record of a run, which its agent does not resume from."
_TRIAL_FILE = re.compile(r"trajectory(?:\.(.+))?\.json(?:\.gz|\.zst)?")
_AGENT_NAME = re.compile(r"[\w .-]{1,30}")
# These metrics are meant for training, and are dropped because they are often most of the file.
_BULK = ("prompt_token_ids", "completion_token_ids", "logprobs")
# Claude Code gives this model name to replies that it wrote itself. All such replies report a failure, except the one
# with this text.
_NO_MODEL, _NO_FAILURE = "<synthetic>", "No response requested."


@dataclass(eq=False)
class AtifStore(MemoryStore):
    embedded: set[str] = field(default_factory=set)
    """These are the ids of the subagents' trajectories that the file holds."""


def is_trajectory(record: Record) -> bool:
    version = string(record.get("schema_version"))
    return "steps" in record and (version.startswith("ATIF-") or (bool(version) and "agent" in record))


def project_of(trajectory: Record) -> str:
    extra = mapping(mapping(trajectory.get("agent")).get("extra"))
    return string(extra.get("cwd")) or min(map(string, listed(extra.get("cwds"))), key=len, default="")


def run_by(session: Session) -> str:
    """Return the name of the agent whose run the trajectory records."""
    return session.agent.removesuffix(_AFTER_NAME)


def trial_title(path: Path) -> str:
    """Return a title made from the name of a Harbor trial's folder, or an empty string for any other file.

    The file's own name would not do, as Harbor saves every trial as `TRIAL/agent/trajectory.json`.
    """
    named, folder = _TRIAL_FILE.fullmatch(path.name), path.absolute().parent
    trial = folder.parent if folder.name == "agent" else folder
    return "" if named is None else f"{trial.name} ({named[1]})" if named[1] else trial.name


def read(source: Source, wanted: str | None) -> Session:
    (_, root), *others = [(line, value) for line, value in numbered_records(source) if is_trajectory(mapping(value))]
    embedded = dict(_embedded(root))
    if wanted is not None and wanted not in embedded:
        raise ReadError(f"it has no subagent {one_line(wanted)}")
    trajectory = root if wanted is None else embedded[wanted]
    agent = mapping(trajectory.get("agent"))
    name = string(agent.get("name")) if _AGENT_NAME.fullmatch(string(agent.get("name"))) else ""
    reader = _AtifReader(trajectory, name, string(agent.get("model_name")), AtifStore(embedded=set(embedded)))
    problems = reader.problems
    problems += [several_sessions(line, "only the first is read") for line, other in others[:1] if other != root]
    if following := string(trajectory.get("continued_trajectory_ref")):
        problems.append(Problem(None, f"The run goes on in {one_line(following, 120)}."))
    builder, model = reader.builder, reader.builder.model or reader.model
    lapses = reasoning_lapses(model, builder.messages, builder.calls)
    session = Session(
        address=Address(source.path, wanted),
        format="atif",
        agent=name + _AFTER_NAME if name else "ATIF",
        store=reader.store,
        id=wanted or string(trajectory.get("session_id")),
        title="" if wanted else trial_title(source.path),
        project=project_of(trajectory),
        model=model,
        overhead_text="\n".join(map(tools.arguments_text, listed(agent.get("tool_definitions")))),
        traits=Traits(cannot_save=_CANNOT_SAVE, thinking_lapses=lapses),
        problems=tuple(problems),
    )
    return builder.build(session)


def _embedded(trajectory: Record) -> Iterator[tuple[str, Record]]:
    for inner in mappings(trajectory.get("subagent_trajectories")):
        if name := string(inner.get("trajectory_id")):
            yield name, inner
        yield from _embedded(inner)


class _AtifReader:
    """An `_AtifReader` fills a `SessionBuilder` from the steps of one trajectory.

    The builder's `when` is a step's position in the agent's own conversation, not counting subagents' steps.
    """

    def __init__(self, trajectory: Record, agent: str, model: str, store: AtifStore) -> None:
        self.builder, self.store, self.agent, self.model = SessionBuilder(), store, agent, model
        self.problems: list[Problem] = []
        self._cuts: list[tuple[AtifCompaction, int]] = []
        steps = self._named(listed(trajectory.get("steps")))
        own = {name: step for name, step in steps.items() if not is_subagents(step)} or steps
        self._positions = {name: at for at, name in enumerate(own)}
        sizes = {at: call_of(step, model).input for at, step in enumerate(own.values()) if _is_call(step)}
        self._compactions = compactions(list(own.values()), {at: size for at, size in sizes.items() if size})
        for name, step in steps.items():
            self._add(name, step, self._positions.get(name))
        self._add_cuts()

    def _named(self, steps: list[object]) -> dict[str, Record]:
        """Return the valid steps keyed by `step_id`, or by position if the id is missing or taken.

        A step that appears twice unchanged counts once.
        """
        named: dict[str, Record] = {}
        for number, step in enumerate(steps, 1):
            if not isinstance(step, dict) or step.get("source") not in ("system", "user", "agent"):
                self.problems.append(Problem(None, f"Step {number} was skipped: it has no known source."))
                continue
            metrics = {key: value for key, value in mapping(step.get("metrics")).items() if key not in _BULK}
            step = {**step, "metrics": metrics} if metrics else step
            name = "" if (given := as_count(step.get("step_id"))) is None else str(given)
            if named.get(name) != step:
                named[name if name and name not in named else f"#{number}"] = step
        return named

    def _add(self, name: str, step: Record, at: int | None) -> None:
        """Add a step's rows, call and results.

        `at` is its position in the conversation, or None for a subagent's step.
        """
        builder, compaction = self.builder, None if at is None else self._compactions.get(at)
        if compaction:
            self._cuts.append((compaction, len(builder.messages)))
            if not compaction.has_summary:
                self._add_row({}, row_with_text(f"{name}.0", Kind.SUMMARY, Content(""), label="not in the file"))
        is_made_up = step.get("model_name") == _NO_MODEL
        unsent = at is None or is_made_up or marks_compaction(step)
        rows = list(self._rows(name, step, is_summary=bool(compaction and compaction.has_summary)))
        self.store.records[name] = step
        builder.add_record(name, rows, unsent)
        if at is None:
            builder.add_discarded_call(name, call_of(step, self.model))
        elif _is_call(step):
            builder.add_call(name, call_of(step, self.model), at)
        elif is_made_up and (text := parts_content(step.get("message")).text) not in ("", _NO_FAILURE):
            builder.add_failure(text, at)
        for result, row in result_rows(name, step, [row.tool_id for row in rows if row.kind is Kind.TOOL_CALL]):
            self._add_row(result, row, unsent)

    def _add_row(self, record: Record, row: Message, unsent: bool = False) -> None:
        self.store.records[row.id] = record
        self.builder.add_record(row.id, [row], unsent)

    def _rows(self, name: str, step: Record, is_summary: bool) -> Iterator[Message]:
        if is_summary:
            content = parts_content(step.get("message"))
            return iter([row_with_text(name, Kind.SUMMARY, content, time=string(step.get("timestamp")))])
        if step["source"] == "agent":
            return reply_rows(name, step)
        if step["source"] == "user":
            return said_rows(name, step, Kind.SYSTEM if is_injected(step) else Kind.USER)
        is_prompt = self._positions.get(name) == 0
        return said_rows(name, step, Kind.SYSTEM, standing=is_prompt, label="system prompt" if is_prompt else "note")

    def _add_cuts(self) -> None:
        """Add a cut for each compaction, which takes every earlier row but the system prompt.

        Terminus sends its system prompt together with the task as its first message, so that row is kept.
        """
        messages, start = self.builder.messages, int(is_terminus(self.agent))
        for compaction, divider in self._cuts:
            rows = [row for row in range(start, divider) if not (messages[row].standing or messages[row].abandoned)]
            self.builder.add_cut_of_rows(Action.COMPRESS, rows, compaction.at, divider=divider, automatic=True)
            start = divider
        if inferred := sum(compaction.is_inferred for compaction, _ in self._cuts):
            what = f"Falls in the usage were taken for {plural(inferred, 'compaction')} that the file does not mark."
            self.problems.append(Problem(None, f"{what} The agent may have kept some of the earlier messages."))


def _is_call(step: Record) -> bool:
    """Return whether this step is the reply to a model call made in this trajectory, and not copied or made up."""
    is_free = step.get("is_copied_context") is True or step.get("llm_call_count") == 0
    return step["source"] == "agent" and not is_free and step.get("model_name") != _NO_MODEL
