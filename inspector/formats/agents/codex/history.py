"""This module replays a rollout's lines as Codex does on resuming, to find the context and the model calls."""

from msgspec import structs

from inspector.files.json_values import mapping, string
from inspector.formats import edit_notes
from inspector.formats.agents.codex.checkpoint_notes import follow_notes, usable_notes
from inspector.formats.agents.codex.checkpoints import apply_checkpoint
from inspector.formats.agents.codex.lines import CHECKPOINT, EARLIER_EDIT, ITEM, CodexRecord
from inspector.formats.agents.codex.responses import Responses
from inspector.formats.agents.codex.store import Rollout
from inspector.formats.agents.codex.transcript import CodexTranscript, CutByIds
from inspector.model.message import WRITTEN_BY_MODEL, Kind, Message


class CodexHistory:
    """A `CodexHistory` is the result of replaying a rollout: its rows, responses, failures, window and title."""

    def __init__(self, rollout: Rollout, trust_notes: bool, by_text: bool = False) -> None:
        """Rebuild the conversation by going through every line of the rollout, which is Codex's session file.

        A checkpoint is a line that replaces the whole history. Codex writes one when it compacts, and we write one when
        we save edits, with notes that say what the user cut. With `trust_notes`, those cuts are rebuilt from the notes.
        Without it, the notes are ignored and every checkpoint is read as Codex reads it.

        With `by_text`, two summaries that have the same text count as one row, as the notes of older copies assume.
        """
        self.rollout, self.trust_notes, self._by_text = rollout, trust_notes, by_text
        self.transcript, self.responses = CodexTranscript(), Responses()
        self.window: int | None = None
        self.title = ""
        self.followed_all_notes = True
        self.failures: list[tuple[str, int]] = []
        """These are the errors since the history was last replaced, each with the number of responses before it."""
        self._failed_in_turn = False
        self._calls: set[str] = set()
        self._in_turn = False
        self._compacted_in_turn: CutByIds | None = None
        for line in rollout.lines:
            self._play(line)

    def _play(self, line: CodexRecord) -> None:
        facts = line.facts
        if line.type == ITEM and line.rows:
            self._append(line.rows[0], line.digests[0])
        elif line.type == CHECKPOINT:
            self._checkpoint(line)
        elif line.type == EARLIER_EDIT:
            self._earlier_edit(line)
        elif facts is None:
            return
        elif line.type in ("token_count", "token_usage_record"):
            self.responses.report(line)
            self.window = (facts.info and facts.info.model_context_window) or self.window
        elif facts.thread_settings:
            self.responses.service = facts.thread_settings.service_tier or ""
        elif line.type == "turn_context":
            self.responses.turn = string(facts.turn_id)
            self.responses.close()
            self.responses.model = facts.model or self.responses.model
        elif line.type in ("task_started", "task_complete"):
            self.responses.interrupt()
            if facts.error and not self._failed_in_turn:
                self._fail(string(facts.error) or string(mapping(facts.error).get("message")))
            self._failed_in_turn = False
            self._in_turn, self._compacted_in_turn = line.type == "task_started", None
            self.window = facts.model_context_window or self.window
        elif line.type == "error":
            self._fail(string(self.rollout.payload(line.place).get("message")))
        elif line.type == "thread_rolled_back":
            self._roll_back(facts.num_turns or 0)
        elif line.type == "thread_name_updated":
            self.title = facts.thread_name or ""

    def _fail(self, message: str) -> None:
        """Record a failed request, and remember that this turn has failed so that it is not recorded twice.

        Depending on its version, Codex logs an error as an event of its own, in the turn's last event, or in both.
        """
        self.failures.append((message, len(self.responses.all)))
        self._failed_in_turn = True

    def _append(self, row: Message, digest: int) -> None:
        if row.abandoned:
            return
        transcript = self.transcript
        identifier = transcript.unused_id(row.id)
        response = self.responses.add(identifier, row.tool_id or str(digest)) if row.kind in WRITTEN_BY_MODEL else ""
        if row.kind is Kind.USER:
            self.responses.close()
        elif not response:
            self.responses.interrupt()
        if row.kind is Kind.TOOL_CALL:
            self._calls.add(row.tool_id)
        orphan = row.kind is Kind.TOOL_RESULT and row.tool_id not in self._calls
        transcript.register(structs.replace(row, id=identifier, response=response, abandoned=orphan), digest)
        transcript.order.append(identifier)
        if not orphan:
            transcript.live.append(identifier)
        # A compaction that the user asks for is a turn of its own, so one whose turn goes on was automatic.
        if self._compacted_in_turn:
            self._compacted_in_turn.automatic = True

    def _roll_back(self, turns: int) -> None:
        transcript = self.transcript
        rows = [transcript.rows[identifier] for identifier in transcript.live]
        starts = [at for at, row in enumerate(rows) if _starts_turn(row)]
        if turns and starts:
            start = starts[-min(turns, len(starts))]
            # The changed settings that Codex injected just before the turn are rolled back with it.
            while start > starts[0] and rows[start - 1].standing:
                start -= 1
            transcript.rows.update({row.id: structs.replace(row, abandoned=True) for row in rows[start:]})
            del transcript.live[start:]
            self._start_afresh()

    def _checkpoint(self, line: CodexRecord) -> None:
        transcript, payload = self.transcript, self.rollout.payload(line.place)
        if self.trust_notes and (notes := usable_notes(transcript, line, payload)):
            follow_notes(transcript, line, notes)
        else:
            self.followed_all_notes = self.followed_all_notes and payload.get(edit_notes.KEY) is None
            change = apply_checkpoint(transcript, self.rollout, line, payload, len(self.responses.all), self._by_text)
            self._compacted_in_turn = change if self._in_turn else None
        self._start_afresh()

    def _earlier_edit(self, line: CodexRecord) -> None:
        """Apply the notes of one of our checkpoints that a later save has superseded.

        Codex skips this record. We keep it only because it says where the dividers of earlier edits came from.
        """
        notes = usable_notes(self.transcript, line, self.rollout.payload(line.place)) if self.trust_notes else None
        if notes:
            follow_notes(self.transcript, line, notes)
            self._start_afresh()
        else:
            self.followed_all_notes = False

    def _start_afresh(self) -> None:
        self.failures.clear()
        self._calls = {self.transcript.rows[identifier].tool_id for identifier in self.transcript.live}
        self.responses.close()


def _starts_turn(row: Message) -> bool:
    """Return whether Codex counts the row as the start of a turn when it rolls turns back.

    Codex counts every user message that it did not inject itself.
    """
    return row.kind is Kind.USER or (row.kind in (Kind.SUMMARY, Kind.SNIP_MARKER) and row.size > 0)
