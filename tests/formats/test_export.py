import json
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from inspector import main
from inspector.compaction.proposal import Proposal
from inspector.compaction.snip import snip_range
from inspector.conversation import escaping
from inspector.model.edits import Clear
from inspector.model.errors import SaveError
from tests.support import api_rules
from tests.support.built import BUILT
from tests.support.logs import ClaudeLog
from tests.support.opening import DEMO, ask, export, opened, row_with, sent
from tests.support.other_logs import PNG, anthropic_messages, chat_messages, write_json
from tests.support.samples import sample

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
CHECKS = {"openai": api_rules.check_chat, "anthropic": api_rules.check_anthropic}
MARKUP = [
    *(
        "`",
        "``",
        "```",
        "````",
        "~~~",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "\t",
        "- ",
        "1. ",
        "> ",
        "# ",
        "|",
        "\\",
        "-|-",
    ),
    *("<img src=x>", "<script>", "<!--", "![a](x)", "[a](x)", "[a]: x", "![a]", "<http://x>", "&lt;", ":-:", "a", "*"),
]


def tokens_of(markdown):
    return [token for block in RENDERER.parse(markdown) for token in (block, *(block.children or ()))]


def requested(document, api):
    exported = export(document, api, include_cut=True)
    request = json.loads(exported.text())
    CHECKS[api](request["messages"])
    return request, " ".join(exported.losses)


@settings(max_examples=settings().max_examples * 10)
@given(st.lists(st.sampled_from(MARKUP), max_size=14).map("".join))
def test_no_text_breaks_out_of_its_place_in_markdown(text):
    tokens = tokens_of(f"# T {escaping.inline(text)}\n\n{escaping.prose(text)}\n\n{escaping.code(text)}\n\n## End\n")
    assert not {token.type for token in tokens} & {"html_block", "html_inline", "image", "link_open", "table_open"}
    top = [token.type for token in tokens if token.level == 0 and token.block and token.nesting >= 0]
    assert top == ["heading_open", "blockquote_open", "fence", "heading_open"]


def test_prose_keeps_its_words_lists_and_code():
    html = RENDERER.render(escaping.prose("## Plan\nUse `list[int]` <b> at http://x.y\n\n- **one**\n```py\na < b\n```"))
    for part in ("<strong>Plan</strong>", "<code>list[int]</code> &lt;b&gt; at http://x.y", "<li><strong>one</strong>"):
        assert part in html
    assert '<code class="language-py">a &lt; b\n' in html


def edited(tmp_path):
    document = opened(write_json(tmp_path / "chat.json", chat_messages()))
    document.apply(snip_range(document.context, [row_with(document.context, text) for text in ("Request0", "Answer0")]))
    document.apply(Proposal(document.context, (Clear((row_with(document.context, "Output10"),), ("[gone]",)),), "", ""))
    return document


def test_markdown_marks_dimmed_rows_and_dividers(tmp_path):
    document = edited(tmp_path)
    exported = export(document, "markdown", include_cut=True)
    html = RENDERER.render(exported.text())
    assert "<h2>2 · You <em>(snipped, no longer sent)</em></h2>" in html and "Result of read <em>(cleared)</em>" in html
    assert "<strong>6 messages snipped, ~" in html and "Output10" in html and "[gone]" in html
    assert exported.losses == ("1 image: only mentioned, not shown.",)
    bare = export(document, "markdown", only_sent=True).text()
    assert "Request0" not in bare and "Output10" not in bare and "Output11" in bare


@pytest.mark.parametrize("api", CHECKS)
def test_an_exported_context_has_the_edits_and_reopens_as_it_was(tmp_path, api):
    document = edited(tmp_path)
    reopened = opened(write_json(tmp_path / "export.json", requested(document, api)[0]))

    def plain(context):
        return [(kind, json.loads(text) if kind == "tool_call" else text) for kind, text in sent(context)]

    assert (reopened.session.format, plain(reopened.context)) == (api, plain(document.context))


@pytest.mark.parametrize("api", CHECKS)
def test_results_stored_between_the_calls_of_one_response_are_regrouped(tmp_path, api):
    log = ClaudeLog()
    log.user("Go")
    log.reply(text="Reading", thinking="Hm", calls=[("Read", {"file_path": name}, name) for name in "ab"], fan_out=True)
    request, losses = requested(opened(log.write(tmp_path / "session.jsonl")), api)
    assert [message["role"] for message in request["messages"]].count("assistant") == 1
    assert "1 thinking block" in losses and "system prompt" in losses


@pytest.mark.parametrize("api", CHECKS)
def test_what_an_api_would_reject_is_mended_and_said(tmp_path, api):
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"}
    items = [
        {"role": "assistant", "content": "Unasked \ud83d"},
        {"type": "custom_tool_call", "call_id": "a|" * 40, "name": "tools.patch", "input": "*** Begin"},
        {"type": "custom_tool_call_output", "call_id": "a|" * 40, "output": [image]},
        {"role": "user", "content": [{"type": "input_image", "image_url": "https://example.com/a.png"}]},
        {"role": "user", "content": " "},
        {"role": "assistant", "content": "Next \n"},
        {"type": "function_call", "call_id": "b", "name": "read", "arguments": "{}"},
    ]
    request, losses = requested(opened(write_json(tmp_path / "items.json", items)), api)
    assert PNG in str(request) and "*** Begin" in str(request) and "Unasked \ufffd" in str(request)
    for said in ("no result yet", "only linked", "free-text arguments", "respelled"):
        assert said in losses
    assert ("moved from a tool result" if api == "openai" else "put first") in losses


def test_markdown_shows_an_argument_of_several_lines_as_lines(tmp_path):
    log = ClaudeLog()
    log.user("Go")
    log.reply(calls=[("Write", {"file_path": "a.py", "content": "one\ntwo"}, "Done")])
    text = export(opened(log.write(tmp_path / "session.jsonl")), "markdown").text()
    assert '"file_path": "a.py"' in text and "Argument content:\n\n```\none\ntwo\n```" in text


def test_an_empty_context_is_refused(tmp_path):
    document = opened(write_json(tmp_path / "log.json", [{"role": "user", "content": " "}]))
    with pytest.raises(SaveError, match="Nothing was exported"):
        export(document, "openai")


def test_the_demo_is_valid_for_both_apis():
    document = opened(DEMO)
    assert all(len(requested(document, api)[0]["messages"]) > 10 for api in CHECKS)


@pytest.mark.parametrize("name", BUILT)
def test_a_session_of_every_format_is_valid_for_both_apis(name, tmp_path):
    BUILT[name](tmp_path / "session")
    document = opened(tmp_path / "session")
    assert all(requested(document, api)[0]["messages"] for api in CHECKS)


@pytest.mark.parametrize("name", ["real/gemini-cli/pomodoro.json", "real/opencode/v1.4.3-short.json"])
def test_real_sessions_are_valid_for_both_apis(name):
    document = opened(sample(name))
    assert all(requested(document, api)[0]["messages"] for api in CHECKS)


def test_the_command_prints_or_writes_a_new_private_file(tmp_path, capsys):
    path = write_json(tmp_path / "log.json", anthropic_messages())
    path.chmod(0o600)
    assert main(["export", str(path), "--as", "openai"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["messages"] and "4 thinking blocks" in printed.err
    names = [ask(capsys, "export", path, "--as", "markdown", "-o", tmp_path)["saved_to"] for _ in range(2)]
    assert names == [str(tmp_path / "log.md"), str(tmp_path / "log-2.md")]
    assert stat.S_IMODE((tmp_path / "log.md").stat().st_mode) == stat.S_IMODE(path.stat().st_mode)


def test_the_original_is_never_overwritten(tmp_path, capsys):
    path = write_json(tmp_path / "log.json", chat_messages())
    assert main(["export", str(path), "--as", "anthropic", "-o", str(path)]) == 1
    assert "exists already" in capsys.readouterr().err
    assert json.loads(path.read_text("utf-8")) == chat_messages() and list(tmp_path.iterdir()) == [path]
