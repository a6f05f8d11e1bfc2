"""Continue a session in another agent: measure it as that agent's file, fit it if asked, and write it."""

import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from inspector import tools
from inspector.compaction.fit.plan import STAGE_NAMES, FitPlan, own_size
from inspector.compaction.fit.planner import plan_fit, room_below
from inspector.compaction.unreadable import stand_ins
from inspector.context.derive import after, derive
from inspector.context.view import Context
from inspector.conversation.handover import handed_over
from inspector.conversation.losses import Losses
from inspector.conversation.turns import NeutralMessage, valid_text
from inspector.doctor.diagnosis import described, diagnose
from inspector.document.document import Document, Snapshot
from inspector.document.loading import Loaded
from inspector.formats.registry import agent_named, targets
from inspector.formats.writing.target import NewSession
from inspector.model.edits import Drop
from inspector.model.errors import Progress, SaveError, cause_of
from inspector.model.masking import masked
from inspector.model.message import Content, Kind
from inspector.model.session import Address, Session
from inspector.operations.delivery import disk, outgoing
from inspector.operations.requests import Conversion
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import EDITED, one_line

_FITTING_ROUNDS = 3
_EARLIER_ORIGIN = re.compile(r"^From [\w .()-]{1,40}: ")


@dataclass(frozen=True, eq=False)
class Handover:
    """A `Handover` is a conversion to another agent that has been tried in a temporary file, and is ready to save."""

    request: Conversion
    snapshot: Snapshot
    title: str
    turns: list[NeutralMessage]
    losses: tuple[str, ...]
    """These sentences tell the user what the new session lacks."""
    arrived: Document
    """This is the trial session as it was read back. Only its figures can be used, as its file is gone."""
    has_stand_in: bool = False
    """This is true if the session has an encrypted summary that one of ours can replace."""
    plan: FitPlan | None = None

    @property
    def agent(self) -> str:
        return agent_named(self.request.to)

    @property
    def tokens(self) -> int:
        return self.arrived.context.total

    @property
    def threshold(self) -> int:
        """Return the threshold at which the new agent compacts."""
        return self.arrived.policy.compress.threshold(self.arrived.window.size)

    @property
    def too_large(self) -> str:
        """Return a warning if the new agent would compact the converted session at once, or else an empty text."""
        if self.tokens < self.threshold:
            return ""
        still = "Even after Fit it is too large" if self.plan else "Too large"
        threshold = format_tokens(self.threshold)
        return f"{still}: {self.agent} compacts at {threshold}, so it would lose most of it to a summary."

    @property
    def fitted(self) -> str:
        """Return a sentence on what Fit cut from the new session, or an empty text if it cut nothing."""
        stages = {step.stage for step in self.plan.steps} if self.plan else set()
        steps = "; ".join(name.lower() for stage, name in STAGE_NAMES.items() if stage in stages)
        return steps and f"To fit, in the new session only: {steps}."

    @property
    def basis(self) -> str:
        """Return sentences on the assumptions behind the new session's size and window."""
        prompt = format_estimate(self.arrived.context.overhead)
        assumed = "" if self.request.window else " The window is assumed; your model's may differ."
        return f"That includes {self.agent}'s usual system prompt and tools ({prompt}).{assumed}"


def prepare_conversion(request: Conversion, snapshot: Snapshot, progress: Progress) -> Handover:
    context, withheld = snapshot.context, Losses()
    if not outgoing.has_cuts(context):
        # The stubs of a fit that is made only for the new agent may keep their names.
        request = replace(request, include_cut=True)
    if not request.include_cut:
        outgoing.note_what_is_withheld(context, withheld)
    context = outgoing.for_elsewhere(context, context.order.tolist(), request.include_cut)
    available = stand_ins(context, progress)
    if not request.keep_secrets:
        context = outgoing.with_secrets_masked(context, context.sent.tolist(), withheld, progress)
    summaries = available if request.summarise else {}
    handover = _tried(context, request, snapshot, summaries, progress)
    if request.fit and handover.too_large:
        handover = _fitted(context, handover, summaries, progress)
    title = snapshot.title.removesuffix(EDITED)
    title = masked(title, context.masks) if request.include_cut else outgoing.title_without_cut_text(context, title)
    title = f"From {context.session.agent}: {one_line(_EARLIER_ORIGIN.sub('', title), 60)}"
    losses = (*withheld.sentences, *handover.losses)
    return replace(handover, title=title, losses=losses, has_stand_in=bool(available))


def usual_project(session: Session, otherwise: Path) -> str:
    """Return the session's project folder if that is a valid absolute path on this system, or else `otherwise`."""
    project = session.project
    return project if project.isprintable() and Path(project).is_absolute() else str(otherwise)


def missing_project(project: str) -> str:
    """Return a warning if the project folder does not exist on this computer, or else an empty text."""
    return "" if _is_folder(project) else f"There is no folder {one_line(project)} on this computer to resume in."


def _is_folder(project: str) -> bool:
    return os.path.isdir(project)  # noqa: PTH112 - a Path raises for a name that is too long


def write_conversion(handover: Handover, folder: Path | None, progress: Progress) -> disk.Delivered:
    request = handover.request
    target = targets()[request.to]
    # An agent files a session under its folder's real name.
    project = os.path.realpath(request.project) if _is_folder(request.project) else request.project
    output = target.create(NewSession(handover.turns, handover.title, valid_text(project), handover.tokens))
    path = (folder or target.folder(project)).absolute() / output.name
    refused: list[str] = []

    def verify(temporary: Path) -> None:
        arrived = _read_back(temporary, request.to, handover.turns, progress)
        refused.extend(map(described, diagnose(derive(arrived.ledger)).left_in_a_copy))

    disk.write_new_file(path, output.write, handover.snapshot.loaded.source.status, verify)
    return disk.Delivered.session(output, path)._replace(refused=tuple(refused))


def _tried(
    context: Context, request: Conversion, snapshot: Snapshot, summaries: Mapping[int, str], progress: Progress
) -> Handover:
    """Convert the context into a temporary file and read it back, so that the preview's size is the real one."""
    target, losses = targets()[request.to], Losses()
    turns = target.adapted(handed_over(context.draft(context), summaries, losses, progress), losses)
    if not turns:
        raise SaveError("There is nothing to continue: the context holds no message that another agent could take.")
    try:
        with tempfile.TemporaryDirectory(prefix="transcript-inspector-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "trial.jsonl")
            target.create(NewSession(turns, "Trial", folder)).write(path)
            arrived = Document(_read_back(path, request.to, turns, progress), request.window)
    except OSError as error:
        raise SaveError(f"The new session could not be tried out: {cause_of(error)}.") from error
    return Handover(request, snapshot, "", turns, losses.sentences, arrived)


def _fitted(context: Context, whole: Handover, summaries: Mapping[int, str], progress: Progress) -> Handover:
    """Return the conversion after a fit that brings it below the new agent's threshold, or as near as it can.

    Fit plans in the old agent's tokens, so its target is scaled, and then corrected by what the new file measures.
    """
    # Thinking stays behind anyway, so the plan must not count on dropping it.
    if thinking := tuple(row for row in context.sent.tolist() if context.kinds.item(row) == Kind.THINKING):
        context = after(context, Drop(thinking))
    carried = int(context.tokens.sum()) - context.by_kind[Kind.SYSTEM]
    scale = carried / (whole.tokens - whole.arrived.context.overhead)
    goal, handover, target = room_below(whole.threshold), whole, context.total
    for _ in range(_FITTING_ROUNDS):
        target = max(1, target - math.ceil((handover.tokens - goal) * scale))
        plan = plan_fit(context, target, progress=progress, size=own_size)
        fitted = plan.proposal().after
        leaving = outgoing.for_elsewhere(fitted, fitted.sent.tolist(), whole.request.include_cut)
        handover = _tried(leaving, whole.request, whole.snapshot, summaries, progress)
        handover = replace(handover, losses=whole.losses, plan=plan)
        if handover.tokens <= goal or plan.obstacles:
            break
        target = min(target, fitted.total)
    return handover


def _read_back(path: Path, to: str, turns: list[NeutralMessage], progress: Progress) -> Loaded:
    def is_as_previewed(context: Context) -> bool:
        session = context.session
        return session.format == to and not session.problems and list(_rows_read(context)) == list(_rows_meant(turns))

    return disk.read_back(Address(path), is_as_previewed, progress)


def _rows_meant(turns: list[NeutralMessage]) -> Iterator[object]:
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
    """Yield a message's text and images one by one, as some formats give each a row of its own."""
    return ((by_model, piece) for piece in (content.text, *content.images) if piece)
