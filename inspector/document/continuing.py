"""Continue a session in another agent: measure it as that agent's file, fit it if asked, and write it."""

import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from inspector import tools
from inspector.compaction.fit.plan import STAGE_NAMES, Plan, own_size
from inspector.compaction.fit.planner import plan_fit
from inspector.compaction.unreadable import stand_ins
from inspector.context.derive import after, derive
from inspector.context.view import Context
from inspector.conversation.handover import handed_over
from inspector.conversation.losses import Losses
from inspector.conversation.turns import Turn, valid_text
from inspector.doctor.diagnosis import described, diagnose
from inspector.document.document import Document
from inspector.document.loading import Loaded, load
from inspector.document.saving import SavedSession, write_new_file
from inspector.formats.registry import agent_named, targets
from inspector.formats.writing.target import NewSession
from inspector.model.edits import Drop
from inspector.model.errors import Progress, ReadError, SaveError, no_progress
from inspector.model.message import Content, Kind
from inspector.model.session import Address, Session
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import EDITED, one_line

# A fit leaves this much of the way to the agent's own compaction used, so that there is room to work.
_FITTED_SHARE, _FITTING_ROUNDS = 0.8, 3
_EARLIER_ORIGIN = re.compile(r"^From [\w .()-]{1,40}: ")


class Choices(NamedTuple):
    to: str
    """The name of the new agent's format."""
    window: int | None = None
    fit: bool = False
    summarise: bool = True
    """Put our own summary in place of an encrypted one."""


@dataclass(frozen=True, eq=False)
class Handover:
    choices: Choices
    turns: list[Turn]
    losses: tuple[str, ...]
    """Sentences on what does not go along."""
    arrived: Document
    """The new session as it reopens. Only its figures can be used, as its trial file is gone."""
    has_stand_in: bool = False
    """Whether there is an encrypted summary that ours can replace."""
    plan: Plan | None = None

    @property
    def agent(self) -> str:
        return agent_named(self.choices.to)

    @property
    def tokens(self) -> int:
        return self.arrived.context.total

    @property
    def line(self) -> int:
        """The size at which the new agent compacts."""
        return self.arrived.policy.compress.line(self.arrived.window.size)

    @property
    def too_large(self) -> str:
        """A warning if the new agent would not take it as it is, or nothing."""
        if self.tokens < self.line:
            return ""
        still = "Even after Fit it is too large" if self.plan else "Too large"
        return (
            f"{still}: {self.agent} compacts at {format_tokens(self.line)}, so it would lose most of it to a summary."
        )

    @property
    def fitted(self) -> str:
        """A sentence on what Fit did, or nothing."""
        stages = {step.stage for step in self.plan.steps} if self.plan else set()
        steps = "; ".join(name.lower() for stage, name in STAGE_NAMES.items() if stage in stages)
        return steps and f"To fit, in the new session only: {steps}."

    @property
    def basis(self) -> str:
        """Sentences on what the size and the window rest on."""
        prompt = format_estimate(self.arrived.context.overhead)
        assumed = "" if self.choices.window else " The window is assumed; your model's may differ."
        return f"That includes {self.agent}'s usual system prompt and tools ({prompt}).{assumed}"


def prepare(context: Context, choices: Choices, progress: Progress = no_progress) -> Handover:
    """What the context would become. Nothing is left on disk."""
    available = stand_ins(context, progress)
    summaries = available if choices.summarise else {}
    handover = _tried(context, choices, summaries, progress)
    if choices.fit and handover.too_large:
        handover = _fitted(context, handover, summaries, progress)
    return replace(handover, has_stand_in=bool(available))


def usual_project(session: Session, otherwise: Path) -> str:
    """The session's own folder, if it names one that could be a folder here."""
    project = session.project
    return project if project.isprintable() and Path(project).is_absolute() else str(otherwise)


def missing_project(project: str) -> str:
    """A warning if the command could not enter the folder, or nothing."""
    return "" if _is_folder(project) else f"There is no folder {one_line(project)} on this computer to resume in."


def _is_folder(project: str) -> bool:
    return os.path.isdir(project)  # noqa: PTH112 - a Path raises for a name that is too long


def write(
    original: Loaded,
    handover: Handover,
    title: str,
    project: str,
    folder: Path | None = None,
    progress: Progress = no_progress,
) -> SavedSession:
    """Into `folder`, or where the new agent looks. The file appears under its name only once it has been verified."""
    target, source = targets()[handover.choices.to], original.ledger.session.agent
    # An agent files a session under its folder's real name.
    project = os.path.realpath(project) if _is_folder(project) else project
    title = f"From {source}: {one_line(_EARLIER_ORIGIN.sub('', title).removesuffix(EDITED), 60)}"
    output = target.create(NewSession(handover.turns, title, valid_text(project), handover.tokens))
    path = (folder or target.folder(project)).absolute() / output.name
    refused: list[str] = []

    def verify(temporary: Path) -> None:
        arrived = _read_back(temporary, handover.choices.to, handover.turns, progress)
        refused.extend(map(described, diagnose(derive(arrived.ledger)).left_in_a_copy))

    write_new_file(path, output.write, original.source.status, verify)
    resume = output.resume(path)
    assert resume is not None
    saved = SavedSession(Address(path), resume.for_this_system(), resume.remark, copies_first=resume.copy is not None)
    return saved._replace(refused=tuple(refused))


def _tried(context: Context, choices: Choices, summaries: Mapping[int, str], progress: Progress) -> Handover:
    """Write the new session and read it back, so that the preview is the figure that it will reopen with."""
    target, losses = targets()[choices.to], Losses()
    turns = target.adapted(handed_over(context.draft(context), summaries, losses, progress), losses)
    if not turns:
        raise SaveError("There is nothing to continue: the context holds no message that another agent could take.")
    try:
        with tempfile.TemporaryDirectory(prefix="transcript-inspector-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "trial.jsonl")
            target.create(NewSession(turns, "Trial", folder)).write(path)
            arrived = Document(_read_back(path, choices.to, turns, progress), choices.window)
    except OSError as error:
        raise SaveError(f"The new session could not be tried out: {(error.strerror or str(error)).lower()}.") from error
    return Handover(choices, turns, losses.sentences, arrived)


def _fitted(context: Context, whole: Handover, summaries: Mapping[int, str], progress: Progress) -> Handover:
    """Fit plans in the old agent's tokens, so its target is scaled, and corrected by what the new file measures."""
    # Thinking stays behind anyway, so the plan must not count on dropping it.
    if thinking := tuple(row for row in context.sent.tolist() if context.kinds[row] == Kind.THINKING):
        context = after(context, Drop(thinking))
    carried = int(context.tokens.sum()) - context.by_kind[Kind.SYSTEM]
    scale = carried / (whole.tokens - whole.arrived.context.overhead)
    goal, handover, target = round(whole.line * _FITTED_SHARE), whole, context.total
    for _ in range(_FITTING_ROUNDS):
        target = max(1, target - math.ceil((handover.tokens - goal) * scale))
        plan = plan_fit(context, target, progress=progress, size=own_size)
        fitted = plan.proposal().after
        handover = replace(_tried(fitted, whole.choices, summaries, progress), losses=whole.losses, plan=plan)
        if handover.tokens <= goal or plan.obstacles:
            break
        target = min(target, fitted.total)
    return handover


def _read_back(path: Path, to: str, turns: list[Turn], progress: Progress) -> Loaded:
    try:
        loaded = load(Address(path), progress)
        session = loaded.ledger.session
        is_same = list(_rows_read(derive(loaded.ledger))) == list(_rows_meant(turns))
    except ReadError as error:
        cause = str(error).removeprefix(f"Cannot open {path.name}: ")
        raise SaveError(f"Nothing was saved, as the new session could not be read back: {cause}") from error
    if session.format != to or session.problems or not is_same:
        raise SaveError("Nothing was saved: read back, the new session was not the one previewed.")
    return loaded


def _rows_meant(turns: list[Turn]) -> Iterator[object]:
    for turn in turns:
        for content in turn.said:
            yield from _pieces(turn.role == "assistant", content)
        yield from ((use.id, use.name, use.input) for use in turn.uses)
        yield from ((use.id, use.result) for use in turn.uses)


def _rows_read(context: Context) -> Iterator[object]:
    for row in context.sent.tolist():
        message, content = context.message(row), context.content(row)
        if message.kind is Kind.TOOL_CALL:
            yield message.tool_id, message.tool, tools.arguments(content.text)
        elif message.kind is Kind.TOOL_RESULT:
            yield message.tool_id, content
        else:
            yield from _pieces(message.kind is Kind.ASSISTANT, content)


def _pieces(by_model: bool, content: Content) -> Iterator[object]:
    """A message's text and images one by one, as some formats give each a row."""
    return ((by_model, piece) for piece in (content.text, *content.images) if piece)
