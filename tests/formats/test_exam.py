"""Every session sits this one exam: the built ones, those that the real agents write, and the samples."""

import gzip
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from inspector.compaction.blocks import edges_of
from inspector.compaction.clear import stubs_for
from inspector.compaction.proposal import Proposal
from inspector.compaction.restore import restore_cleared
from inspector.compaction.stubs import keeps_part
from inspector.context.parts import parts
from inspector.files.source import Source
from inspector.formats.registry import NAMES, format_named, read_session, sessions_in
from inspector.model.edits import Clear
from inspector.model.errors import SaveError
from inspector.model.message import Kind, State
from inspector.model.session import Action, Address
from inspector.text.for_models import GAP
from tests.support.built import BUILT, edit
from tests.support.opening import opened, save, saved_and_reopened, sent
from tests.support.real_agents.install import RELEASES
from tests.support.returning import WAYS
from tests.support.samples import DATA, SHARED

FOLDERS = {"openclaw": "pi", "openclaw-sqlite": "openclaw", "plain": "openai"}
NO_SESSIONS = (".tsv", ".txt", ".meta.json", ".context.json", "session_index.jsonl")
SAMPLES = sorted(
    path.relative_to(DATA).as_posix()
    for path in DATA.glob("*/*/**/*")
    if path.is_file() and not path.name.endswith(NO_SESSIONS)
)
SAMPLES += sorted(
    f"../samples/{path.relative_to(SHARED / 'samples').as_posix()}"
    for pattern in (
        "atif/**/*.json",
        "openclaw-sqlite/*.sqlite",
        "qwen-code/*",
        "copilot-cli/*",
        "cline/**/*.messages.json",
    )
    for path in (SHARED / "samples").glob(pattern)
)
WRITTEN = [pytest.param(name, marks=pytest.mark.real_agent) for name in RELEASES]
ABSENT = pytest.param("", marks=pytest.mark.skip("the sample sessions in ../shared/data are absent"))
MOST_UNEXPLAINED = 0.15
ROWS_CANNOT_EXPLAIN = {
    "../samples/cline/sidebar.messages.json": "its rows are scaled to its last call, a quarter of the one before",
    "atif/inferred": "its usage is made up to show a drop, and not from its text",
    "../samples/atif/openhands-v1.5.json": "its usage is far less than its own text",
    "../samples/atif/terminus-v1.7-continued/trajectory.cont-1.json": "its usage is less than its own text",
    "real/claude-code/v2.1.14-microcompact.jsonl": "its first calls hold a history that the file lacks",
}
UNKNOWN = {"type": "not-invented-yet", "note": "from a newer version"}


class Candidate(NamedTuple):
    format: str
    path: Path
    """A copy under a name that tells nothing."""
    sessions: list
    name: str

    @property
    def is_database(self):
        return self.path.read_bytes().startswith(b"SQLite")

    def text(self):
        if self.path.read_bytes().startswith((b"\x1f\x8b", b"\x28\xb5")):
            return b"\n".join(line for line, _, _ in Source(self.path).lines()).decode()
        return self.path.read_bytes().decode()

    def beside(self, data):
        (path := self.path.with_name("changed")).write_bytes(data)
        return path


def copy_with_companions(source, path):
    if source.suffix == ".sql":
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(source.read_text("utf-8"))
    elif source.name == "opencode.db":
        # The agent may have left its newest rows in the write-ahead log.
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(path)) as copy:
            original.backup(copy)
    else:
        shutil.copyfile(source, path)
        # A fork finds its parent by name, and Cline's messages their companions.
        for parent in (*source.parent.glob("rollout-*"), *source.parent.glob("*.compaction.json")):
            shutil.copyfile(parent, path.with_name(parent.name))


@pytest.fixture(scope="module", params=[*BUILT, *WRITTEN, *(SAMPLES or [ABSENT])])
def candidate(request, tmp_path_factory):
    name, path = request.param, tmp_path_factory.mktemp("exam") / "unnamed"
    if name in BUILT:
        BUILT[name](path)
        format = name.split("/")[0]
    elif name in RELEASES:
        copy_with_companions(request.getfixturevalue("written_by")(name), path)
        format = name.lower().rstrip(" .0123456789").replace(" ", "-")
    else:
        copy_with_companions(DATA / name, path)
        folder = name.removeprefix("../").split("/")[1]
        format = FOLDERS.get(folder, folder)
    return Candidate(format, path, [row.address.session for row in sessions_in(path)] or [None], name)


@pytest.fixture(scope="module")
def documents(candidate):
    """Tests must not edit these."""
    return [opened(candidate.path, session) for session in candidate.sessions]


def test_every_format_has_a_built_session():
    assert {name.split("/")[0] for name in BUILT} == set(NAMES)


def test_it_is_recognised_without_its_name(candidate, documents):
    assert {document.session.format for document in documents} == {candidate.format}


def test_the_session_keeps_its_promises(documents):
    for session in (document.session for document in documents):
        rows = range(len(session.messages))
        for row, message in enumerate(session.messages):
            assert message.id and message.size >= 0
            assert len(session.content(row).images) == message.images
            json.loads(session.store.raw(message))
        replies = [call.row for call in session.calls]
        assert replies == sorted(replies) and all(0 <= row <= len(rows) for row in replies)
        assert all(call.cache_read + call.cache_write <= call.input for call in session.calls if call.input)
        made = [cut.call for cut in session.cuts]
        assert made == sorted(made) and all(0 <= call <= len(replies) for call in made)
        removed = [row for cut in session.cuts if cut.action is not Action.CLEAR for row in cut.rows]
        assert len(removed) == len(set(removed))
        for cut in session.cuts:
            assert all(row in rows for row in (*cut.rows, *cut.adds))
            assert len(cut.stubs) == (len(cut.rows) if cut.action is Action.CLEAR else 0)
            assert cut.divider is None or session.messages[cut.divider].kind in (Kind.SUMMARY, Kind.SNIP_MARKER)
        assert session.traits.cannot_save or format_named(session.format).write


def test_the_parts_add_up_to_what_was_reported(documents):
    for document in documents:
        context, ledger = document.context, document.loaded.ledger
        assert sum(part.tokens for part in parts(context)) == context.total == ledger.totals[-1] > 0
        assert context.tokens[context.sent].sum() == context.tokens.sum()
        for number, call in enumerate(document.session.calls):
            assert not call.input or ledger.totals[number] == call.input


def test_the_rows_explain_most_of_what_was_reported(candidate, documents):
    """The parts always add up, because the last of them is whatever is left. That remainder has to be small."""
    if candidate.name in ROWS_CANNOT_EXPLAIN:
        pytest.skip(ROWS_CANNOT_EXPLAIN[candidate.name])
    if candidate.name in RELEASES:
        pytest.skip("the stand-in makes up its usage")
    for ledger in (document.loaded.ledger for document in documents):
        shares = np.abs(ledger.unexplained[ledger.reported]) / ledger.totals[ledger.reported]
        assert not len(shares) or np.median(shares) <= MOST_UNEXPLAINED


def test_no_result_is_sent_without_its_call(documents):
    for context in (document.context for document in documents):
        calls = set()
        for message in map(context.message, context.sent.tolist()):
            if message.kind is Kind.TOOL_CALL:
                calls.add(message.tool_id)
            assert message.kind is not Kind.TOOL_RESULT or message.tool_id in calls


def values_in(text):
    """A whole document, or every line that parses."""
    try:
        return [json.loads(text)]
    except ValueError:
        return [value for line in text.split("\n") for value in values_in(line)] if "\n" in text else []


def as_lines(values, indent=None):
    return "".join(json.dumps(value, indent=indent) + "\n" for value in values).encode()


def repeated(values):
    """Every record twice, but for those that are bare messages: people do say the same thing again."""
    if len(values) == 1:
        (value,) = values
        if isinstance(value, list):
            return [repeated(value)]
        return [{**value, "messages": repeated(value["messages"])}] if "messages" in value else values
    identifying = {"id", "uuid", "timestamp", "info"}
    return [value for value in values for _ in range(2 if identifying & value.keys() else 1)]


SPELLINGS = {
    "byte order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode(), 1),
    "pretty-printed": lambda text: as_lines(values_in(text), indent=2),
    "repeated records": lambda text: as_lines(repeated(values_in(text))),
}


def reading(session):
    rows = [(row.kind, row.tool, row.abandoned, session.content(at)) for at, row in enumerate(session.messages)]
    return session.format, session.model, session.calls, session.cuts, rows


def test_it_reads_the_same_however_it_was_saved(candidate, documents):
    text, clean = "" if candidate.is_database else candidate.text(), reading(documents[0].session)
    for name, spell in SPELLINGS.items() if text else ():
        assert reading(read_session(Address(candidate.beside(spell(text))))[0]) == clean, name


def with_unknown_record(candidate):
    if candidate.is_database:
        path = candidate.beside(candidate.path.read_bytes())
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("CREATE TABLE not_invented_yet (note)")
            connection.execute("INSERT INTO not_invented_yet VALUES (?)", (UNKNOWN["note"],))
        return path
    values = values_in(candidate.text())
    if len(values) > 1 or isinstance(values[0], list):
        (values if len(values) > 1 else values[0]).append(UNKNOWN)
    elif candidate.format == "opencode" and "parts" in (last := values[0]["messages"][-1]):
        last["parts"].append({**UNKNOWN, "id": "prt_z", "messageID": last["info"]["id"]})
    else:
        values[0]["notInventedYet"] = UNKNOWN
    return candidate.beside(as_lines(values))


def test_it_is_saved_as_previewed_or_says_why_not(candidate, documents, tmp_path):
    session = documents[0].session
    if session.traits.cannot_save:
        with pytest.raises(SaveError, match=r"\w.*\.$"):
            save(documents[0].loaded, documents[0].context, tmp_path)
        return
    path = with_unknown_record(candidate)
    original, document = path.read_bytes(), opened(path, session.address.session)
    for change in (None, edit):
        if change:
            change(document)
        reopened = saved_and_reopened(document, tmp_path)
        assert sent(reopened.context) == sent(document.context)
        assert reopened.context.total == pytest.approx(document.context.total, rel=0.02, abs=5)
        assert reopened.session.format == session.format
        if (session.format, candidate.is_database) != ("opencode", True):  # Of its database, only the session leaves.
            assert UNKNOWN["note"].encode() in reopened.session.address.path.read_bytes()
    assert path.read_bytes() == original


def test_outputs_cleared_in_part_reopen_and_are_restored(candidate, documents, tmp_path):
    if documents[0].session.traits.cannot_save:
        pytest.skip("it cannot be saved")
    document = opened(candidate.path, documents[0].session.address.session)
    context, whole = document.context, sent(document.context)
    live = [row for row in context.sent.tolist() if context.state(row) is State.LIVE]
    rows = [row for row in live if context.kinds[row] == Kind.TOOL_RESULT and context.message(row).takes_stub]
    if not rows:
        pytest.skip("no output is sent")
    # A short output is one block, so it gets a gap after it.
    kept = {row: range(0, len(edges_of(context, row)) - 1, 2) for row in rows}
    gapped = stubs_for(context, rows, kept=kept).items()
    stubs = {
        row: stub if keeps_part(stub) else f"{stub}\n{GAP.format(what='more', details='')}" for row, stub in gapped
    }
    document.apply(Proposal(context, (Clear(tuple(stubs), tuple(stubs.values())),), "cleared", ""))

    reopened = saved_and_reopened(document, tmp_path).context

    assert sent(reopened) == sent(document.context)
    if candidate.format in ("openai", "anthropic"):
        return  # A bare list of messages has no place for what was cleared.
    restored = sent(restore_cleared(reopened, list(reopened.stubs)).after)
    assert [row for row in restored if row[0] == "tool_result"] == [row for row in whole if row[0] == "tool_result"]


def test_what_the_agent_took_comes_back_as_previewed_or_it_says_why_not(documents, tmp_path):
    for original in documents:
        for name, way in WAYS.items():
            if not original.session.compactions and name in ("undo", "reword"):
                continue
            proposal = way(original.context)
            assert proposal.edits or proposal.title.endswith("."), name
            for keep_removed in (True, False) if proposal.edits and not original.session.traits.cannot_save else ():
                saved = save(original.loaded, proposal.after, Path(tempfile.mkdtemp(dir=tmp_path)), keep_removed)
                reopened = opened(*saved.address)
                # A file without our notes cannot say that the reasoning of what is now its last turn had lapsed.
                after = proposal.after
                lapsed = 0 if reopened.session.saved else (after.sizes - after.tokens)[after.states == State.LIVE].sum()
                assert reopened.context.total == pytest.approx(after.total + lapsed, rel=0.02, abs=5), name
                assert not saved.refused or original.session.failures or after.total > original.window.size, name
                assert len(reopened.session.problems) <= len(original.session.problems), name
