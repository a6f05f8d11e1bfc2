"""Deliver an edited session as a new session of the same agent. The original is never opened for writing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from inspector.compaction.recall import can_recall
from inspector.compaction.redact import STILL_IN_THE_ORIGINAL, mask_of
from inspector.context.derive import after, derive
from inspector.context.view import Context
from inspector.doctor.diagnosis import Diagnosis, described, diagnose
from inspector.document.document import Snapshot
from inspector.formats.registry import format_named
from inspector.formats.writing.masking import mask_file
from inspector.formats.writing.mending import replace_images, respell
from inspector.formats.writing.output import Output
from inspector.model.errors import Progress, ReadError, SaveError
from inspector.model.masking import Masks, masked
from inspector.model.message import Content, Kind
from inspector.model.session import Action, Address, Author, Session
from inspector.operations.delivery import disk, leftovers
from inspector.operations.delivery.cut_text import cut_files, folder_texts, naming_the_folder
from inspector.operations.delivery.outgoing import SUMMARY_MAY_QUOTE, for_a_copy, has_own_summary, is_redacted
from inspector.operations.requests import Copy
from inspector.operations.secrets import files_pointed_to
from inspector.text import for_models
from inspector.text.wording import plural


@dataclass(frozen=True, eq=False)
class PreparedCopy:
    request: Copy
    snapshot: Snapshot
    context: Context
    """This is the context that the copy sends, except that the path of its folder of cut text is not filled in yet."""
    losses: tuple[str, ...]
    warnings: tuple[str, ...]
    """These sentences say where something that the user wants to be rid of can still be found."""

    @property
    def offers_cut_text(self) -> bool:
        return can_recall(self.context.session) and not (self.request.leave_out or is_redacted(self.context))


def usual_folder(session: Session) -> Path:
    """Return the folder in which a copy of this session is saved by default, which is beside the original."""
    folder = session.address.path.absolute().parent
    return folder.parent if session.traits.in_own_folder else folder


def prepare_copy(request: Copy, snapshot: Snapshot) -> PreparedCopy:
    context = for_a_copy(snapshot.context, request.leave_out)
    warnings = [SUMMARY_MAY_QUOTE] if request.leave_out and has_own_summary(context) else []
    warnings += [STILL_IN_THE_ORIGINAL] if is_redacted(context) else []
    return PreparedCopy(request, snapshot, context, tuple(_lacks(context, request.leave_out)), tuple(warnings))


def _lacks(context: Context, leave_out: bool) -> Iterator[str]:
    """Yield sentences on what the user might expect in the copy and will not find there."""
    session, cuts = context.session, context.cuts.values()
    is_context_only = format_named(session.format).copy_is_context_only
    compacted = sum(len(cut.rows) for cut in cuts if cut.author is Author.AGENT and cut.action is Action.COMPRESS)
    if compacted and (is_context_only or leave_out):
        yield f"The copy leaves out the {plural(compacted, 'message')} that {session.agent} has compacted."
    if skipped := [problem.message for problem in session.problems if problem.skipped]:
        others = " So were other parts." if len(skipped) > 1 else ""
        yield f"The copy lacks what could not be read of the original. {skipped[0]}{others}"
    if is_context_only and not leave_out:
        yield "This format has no place for what you cut, so that cannot be restored from the copy."


def write_copy(prepared: PreparedCopy, folder: Path | None, progress: Progress) -> disk.Delivered:
    session = prepared.context.session
    if format_named(session.format).write is None or session.traits.cannot_save:
        raise SaveError(session.traits.cannot_save)
    try:
        return _Copying(prepared, progress).write((folder or usual_folder(session)).absolute())
    except ReadError as error:
        raise SaveError(f"Nothing was saved. {error}") from error


class _Copying:
    """`_Copying` carries out one save of a copy, along with its folder of cut text and its masked side files.

    The format's writer chooses the copy's name, so the texts that hold its path are put in after the writer has
    finished.
    """

    def __init__(self, prepared: PreparedCopy, progress: Progress) -> None:
        self._prepared, self._context, self._progress = prepared, prepared.context, progress
        self._format = format_named(self._context.session.format)
        self._cut_files = cut_files(self._context) if prepared.offers_cut_text else {}
        self._pointed_to = (
            files_pointed_to(self._context, prepared.request.leave_out) if is_redacted(self._context) else {}
        )

    def write(self, folder: Path) -> disk.Delivered:
        diagnosis = diagnose(self._context)
        output = self._output(diagnosis)
        path = folder / output.folder / output.name
        recall = self._recall_folder(path)
        beside = {name: path.with_suffix("") / file.inside for name, file in self._pointed_to.items()}
        final = self._naming(str(recall), {name: str(new) for name, new in beside.items()})
        texts = {**self._cut_texts(recall, path, output, final), **self._masked_files(beside)}
        with disk.saving_in(folder):
            self._write(output, path, final, texts, diagnosis.respellings)
        if recall:
            leftovers.remember(recall)
        refused = tuple(map(described, diagnosis.left_in_a_copy))
        delivered = disk.Delivered.session(output, path)._replace(refused=refused, tokens=final.total)
        return delivered._replace(recall=recall, recall_obstacle=self._obstacle(recall, path)) if recall else delivered

    def _output(self, diagnosis: Diagnosis) -> Output:
        context, keep_removed = self._context, not self._prepared.request.leave_out
        # The real paths are not known yet. Placeholders will do, as any change to a text invalidates the same later
        # thinking.
        as_sent = self._naming(for_models.FOLDER_UNNAMED, {name: f"{name}." for name in self._pointed_to})
        draft = as_sent.draft(derive(context.ledger), keep_removed)
        # Keep the provider's errors while their cause remains, but not when cut text is left out, as they can quote it.
        is_stuck = keep_removed and any(fault.blocks for fault in diagnosis.left_in_a_copy)
        failures = [failure.message for failure in context.session.failures] if is_stuck else []
        assert self._format.write
        return self._format.write(replace(draft, masks=context.masks, call_ids=diagnosis.call_ids, failures=failures))

    def _naming(self, recall: str, new_paths: dict[str, str]) -> Context:
        """Return the context with the paths of the folder of cut text and of the new side files in its texts."""
        context = self._context
        notices = naming_the_folder(context, set(self._cut_files), recall).phrases if self._cut_files else ()
        masks = Masks(phrases=(*notices, *new_paths.items()))
        return after(context, mask_of(context, masks)) if masks else context

    def _recall_folder(self, path: Path) -> Path | None:
        place = self._format.recall_folder
        return place(self._context.session, path) if place and self._cut_files else None

    def _obstacle(self, recall: Path, path: Path) -> str:
        """Return a sentence on why the agent cannot simply read the folder of cut text, or an empty text if it can.

        Every agent may read what is inside the project.
        """
        session, obstacle = self._context.session, self._format.recall_obstacle
        is_in_the_project = bool(session.project) and Path(os.path.normpath(recall)).is_relative_to(session.project)
        return obstacle(session, path) if obstacle and not is_in_the_project else ""

    def _cut_texts(self, recall: Path | None, path: Path, output: Output, final: Context) -> dict[Path, str]:
        if recall is None:
            return {}
        return folder_texts(recall, self._cut_files, path, output.folder or path.stem, final)

    def _masked_files(self, new_paths: dict[str, Path]) -> dict[Path, str]:
        """Return the masked text of each side file that a redacted copy names to the model, by the file's new path."""
        texts = {name: file.path.read_text("utf-8", "replace") for name, file in self._pointed_to.items()}
        return {new_paths[name]: masked(text, self._context.masks) for name, text in texts.items()}

    def _write(
        self, output: Output, path: Path, final: Context, texts: dict[Path, str], respellings: dict[str, str]
    ) -> None:
        def fill(write: disk.Filler, temporary: Path) -> None:
            write(temporary)
            if final.images:
                replace_images(temporary, final.images)
            if respellings:
                respell(temporary, respellings)
            mask_file(temporary, final.masks)

        def verify(temporary: Path) -> None:
            disk.read_back(Address(temporary, output.session), partial(_sends_the_same, final), self._progress)

        like = self._prepared.snapshot.loaded.source.status
        if output.folder:
            files = {output.name: output.write, **output.companions(path)}.items()
            disk.write_new_folder(path, {name: partial(fill, write) for name, write in files}, texts, like, verify)
        else:
            with disk.private_files(texts):
                disk.write_new_file(path, partial(fill, output.write), like, verify)


def _sends_the_same(previewed: Context, reopened: Context) -> bool:
    pairs = zip(_sent(reopened), _sent(previewed), strict=True)
    return len(reopened.sent) == len(previewed.sent) and all(one == other for one, other in pairs)


def _sent(context: Context) -> Iterator[tuple[Kind, Content]]:
    return ((context.message(row).kind, context.content(row)) for row in context.sent.tolist())
