import numpy as np
import pytest

from inspector.compaction.clear import clear_old
from inspector.compaction.snip import snip_range
from inspector.context.breakdown import GroupBy, breakdown, carried
from inspector.context.derive import derive
from tests.support.logs import ClaudeLog, words
from tests.support.opening import DEMO, opened, saved_and_reopened


@pytest.fixture(scope="module")
def demo():
    return opened(DEMO).context


@pytest.mark.parametrize("grouping", [each for each in GroupBy if each is not GroupBy.OVERHEAD])
def test_the_parts_add_up_to_the_gauge(demo, grouping):
    edited = clear_old(snip_range(demo, demo.sent[20:40].tolist()).after).after
    for context in (demo, edited, *(derive(demo.ledger, call=call) for call in (0, 7, demo.call // 2))):
        shares = breakdown(context, grouping)
        assert sum(share.tokens for share in shares) == context.total
        assert sorted(row for share in shares for row in share.rows) == np.flatnonzero(context.tokens).tolist()


def test_carrying_costs_what_each_call_held(tmp_path):
    document = opened(DEMO)
    document.apply(clear_old(document.context))
    for context in (document.context, saved_and_reopened(document, tmp_path).context):
        earlier = sum(derive(context.ledger, call=call).tokens for call in range(context.call))
        assert (carried(context) == np.where(context.tokens > 0, earlier + context.tokens, 0)).all()


def test_servers_and_files_gather_their_calls_and_results(tmp_path):
    log = ClaudeLog()
    log.user("Look around.")
    log.reply(calls=[("mcp__browser__open", {"url": "x"}, words("Page", 400))])
    log.reply(calls=[("mcp__browser__click", {}, "Clicked.")])
    log.reply(calls=[("Read", {"file_path": "/home/dev/shop/src/a.py"}, words("Source"))])
    log.reply(calls=[("exec_command", {"cmd": "sed -n '1,9p' a.py", "workdir": "/home/dev/shop/src"}, words("Part"))])
    log.reply(calls=[("Grep", {"pattern": "x", "path": "src"}, words("Hits"))])
    context = opened(log.write(tmp_path / "session.jsonl")).context

    server = breakdown(context, GroupBy.TOOL)[0]
    assert (server.name, server.rows) == ("browser (MCP)", (1, 2, 3, 4))
    assert [(tool.name, tool.rows) for tool in server.children] == [("open", (1, 2)), ("click", (3, 4))]
    assert server.children[0].carried == 5 * server.children[0].tokens
    file, rest = breakdown(context, GroupBy.FILE)[:2]
    assert (file.name, file.rows, rest.name) == ("src/a.py", (5, 6, 7, 8), "7 other messages")
    assert breakdown(context, GroupBy.MESSAGE)[0].name == "3 open: x"
