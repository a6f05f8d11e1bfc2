"""The frame that readers share: rows, the dating of cuts, pairing, and what a person typed."""

from pathlib import Path

import pytest

from inspector.formats.reading.builder import SessionBuilder, paired
from inspector.model.message import Kind, Message
from inspector.model.pairing import pairs
from inspector.model.session import Action, Address, Author, Call, Session
from tests.support.logs import ClaudeLog
from tests.support.work import document_of


def row(kind, **details):
    return Message("id", kind, None, 1, **details)


def call(response, tool_id="t"):
    return row(Kind.TOOL_CALL, response=response, tool_id=tool_id, tool=f"tool {response}")


RESULT = row(Kind.TOOL_RESULT, tool_id="t")


def built(builder):
    return builder.build(Session(Address(Path("x")), "x", "X", None))


def test_a_cut_is_dated_by_when_it_was_written_and_spares_abandoned_rows():
    builder = SessionBuilder()
    builder.add_record("old", [row(Kind.USER), row(Kind.ASSISTANT)])
    builder.add_record("rewound", [row(Kind.USER)], abandoned=True)
    builder.add_record("summary", [row(Kind.SYSTEM), row(Kind.SUMMARY)])
    builder.add_record("kept", [row(Kind.ASSISTANT)])
    builder.add_record("marker", [row(Kind.SNIP_MARKER)])
    builder.add_record("later", [row(Kind.ASSISTANT)])
    for reply, offset, line in (("old", 1, 1), ("kept", 0, 3), ("later", 0, 5)):
        builder.add_call(reply, Call(offset), line)
    builder.add_cut(Action.COMPRESS, ["old", "rewound"], 5, divider="summary")
    builder.add_lone_dividers(lambda divider: (Author.USER, 9))
    session = built(builder)
    assert [each.row for each in session.calls] == [1, 5, 7]
    assert [(cut.rows, cut.call, cut.divider, cut.count) for cut in session.cuts] == [((0, 1), 2, 4, 2), ((), 2, 6, 9)]


def test_an_output_is_never_cleared_before_the_call_that_asked_for_it():
    builder = SessionBuilder()
    rows = builder.add_record("reply", [call("a"), RESULT])
    builder.add_call("reply", Call(), 10)
    builder.add_cleared_outputs([(rows[1], "stub", 3)])
    assert [(cut.rows, cut.stubs, cut.call) for cut in built(builder).cuts] == [((1,), ("stub",), 1)]


def test_a_result_answers_the_newest_unanswered_call_of_its_id():
    assert list(pairs([RESULT, call("a"), call("a"), RESULT, RESULT, RESULT])) == [
        (2, 3, False),
        (1, 4, False),
        (2, 5, True),
    ]


def test_an_unanswered_call_is_dropped_even_if_its_id_is_used_again():
    rows = paired(
        [call("a"), row(Kind.USER), call("b"), call("b"), RESULT, RESULT, call("c", "new")], drops_unpaired=True
    )
    assert [at for at, each in enumerate(rows) if each.abandoned] == [0, 3, 5]
    assert rows[4].tool == "tool b"


@pytest.mark.parametrize(
    ("text", "is_request", "typed"),
    [
        ("Fix it<system-reminder>Be brief</system-reminder>", True, "Fix it"),
        ("<div> is broken", True, "<div> is broken"),
        (
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>12</command-args>",
            True,
            "/fix 12",
        ),
        ("<command-name>/model</command-name>\n <command-message>model</command-message>", False, "/model"),
        ("<bash-input>ls -l</bash-input>", False, "!ls -l"),
        ("<agent-notification>Done</agent-notification>", False, None),
        ("[Request interrupted by user]", False, None),
    ],
)
def test_the_reader_says_what_a_person_typed(text, is_request, typed, tmp_path):
    log = ClaudeLog()
    log.user(text)
    session = document_of(log, tmp_path).session
    message = session.messages[0]
    assert (message.is_request, session.typed(0) if message.kind is Kind.USER else None) == (is_request, typed)
