from inspector.compaction.clear import clear_rows
from inspector.compaction.compress import all_but_newest, compress_range
from inspector.compaction.snip import snip_range, snip_selection
from tests.support.logs import words
from tests.support.work import begun, document_of, finish, read, result_of, run, work

TRACEBACK = f"{words('Output')}\nValueError: no such cart"


def test_snip_clear_and_compress_agree_on_what_failed(tmp_path):
    calls = run("unflagged", TRACEBACK), read("quoted.log", TRACEBACK), run("flagged", words("Refused"), True)
    context = document_of(finish(work(begun(), *calls)), tmp_path).context
    rows = [result_of(context, name) for name in ("unflagged", "quoted.log", '"flagged')]
    compressed = compress_range(context, all_but_newest(context, 2), "Summary.")
    for proposal in (snip_selection(context, rows), snip_range(context, rows), clear_rows(context, rows), compressed):
        assert "2 errors" in proposal.cautions


def test_a_selection_reads_only_so_many_outputs_and_says_so(tmp_path):
    log = work(begun(), *(run(f"try {number}", "ValueError: no") for number in range(250)))
    context = document_of(log, tmp_path).context
    rows = context.sent.tolist()[1:]
    assert snip_selection(context, rows).cautions == ("at least 100 errors",)
    assert snip_range(context, rows).cautions == snip_selection(context, rows).cautions == ("250 errors",)
