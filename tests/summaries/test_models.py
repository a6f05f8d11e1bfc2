"""Model-written summaries, through the command line and the real SDKs, against a stand-in."""

import json
import subprocess
import sys

import pytest

from inspector import main
from inspector.compaction.compress import all_but_newest
from inspector.model.errors import CancelledError
from inspector.summaries import endpoints, keys
from inspector.summaries.by_model import passages, write_summary
from inspector.summaries.client import Client, ModelRequest
from inspector.summaries.endpoints import Api, Endpoint, SummaryError
from inspector.summaries.overflow import was_cut_short
from inspector.tokens import tokenizer
from tests.support.logs import ClaudeLog, words
from tests.support.model_server import ModelServer
from tests.support.opening import ask, opened, sent

KEY = "sk-test-0123456789abcdef"
both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])


def command(session, server, api="openai", *more):
    model = ["--model", "small", "--api", api, "--endpoint", server.url(api), "--model-window", "100k"]
    return ["compress", str(session), "--auto", "--save", *model, *more]


def endpoint(server, api="openai", window=None):
    return Endpoint(Api(api), server.url(api), "small", window)


@both_apis
def test_the_reply_becomes_the_summary_and_the_destination_is_named(session, server, api, capsys):
    assert main([*command(session, server, api), "--json"]) == 0
    out, err = capsys.readouterr()
    assert f"to small at {server.host}, on this computer" in err
    summaries = [
        text for kind, text in sent(opened(session.parent / json.loads(out)["saved_to"]).context) if kind == "summary"
    ]
    assert len(summaries) == 1 and "\n\nThe user wants a shop.\n[Saved" in summaries[0]
    (request,) = server.requests
    assert request.body["stream"] and "Request 0" in request.text and "src/part1.py" in request.text
    assert not any(unsent in request.text for unsent in ("Answer 3", "Thought 0", "Skills"))


def broken_off(exchange):
    exchange.begin()
    exchange.write("The user wa")


def dropped_connection(exchange):
    exchange.begin(content_length="99999")
    exchange.write("The user wa")


def silent_midway(exchange):
    broken_off(exchange)
    exchange.stall()


def error_midway(exchange):
    broken_off(exchange)
    exchange.event({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})


def garbage(exchange):
    exchange.begin()
    exchange.wfile.write(b"event: message_delta\ndata: <html>\n\n")


FAILURES = {
    "silent": (lambda exchange: exchange.stall(), "timed out after 0.3 seconds"),
    "silent midway": (silent_midway, "timed out"),
    "401": (lambda exchange: exchange.refuse(401, f"Bad key {KEY}"), "refused the key from MY_KEY (401)"),
    "429": (lambda exchange: exchange.refuse(429, "Slow down", retry_after="7"), "(429: Slow down); try again in 7"),
    "500": (lambda exchange: exchange.refuse(500, f"No luck with {KEY}"), "(500): No luck with [key]"),
    "404": (lambda exchange: exchange.refuse(404, "No model \x1b[31msmall"), "(404): No model ␛[31msmall"),
    "empty": (lambda exchange: exchange.say(" \n"), "was empty"),
    "only reasoning": (lambda exchange: exchange.say("<think>Well.</think>"), "was empty"),
    "at its limit": (lambda exchange: exchange.say("The user", at_limit=True), "cut off at its length limit"),
    "over its limit": (lambda exchange: exchange.say("on and " * 40_000), "cut off at its length limit"),
    "no end": (broken_off, "cut off before its end"),
    "dropped": (dropped_connection, "connection was lost"),
    "error midway": (error_midway, "Overloaded"),
    "garbage": (garbage, "is not what the"),
}


@both_apis
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_names_its_cause_and_changes_nothing(session, server, api, failure, capsys, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.answer, cause = FAILURES[failure]
    before = session.read_bytes()
    timeout = "0.3" if "silent" in failure else "60"
    assert main(command(session, server, api, "--key-env", "MY_KEY", "--timeout", timeout)) == 1
    out, err = capsys.readouterr()
    assert cause in err.splitlines()[-1] and KEY not in out + err
    assert len(server.requests) == 1
    assert list(session.parent.iterdir()) == [session] and session.read_bytes() == before


def test_a_server_that_is_not_running(session, capsys):
    with ModelServer() as stopped:
        pass
    assert main(command(session, stopped)) == 1
    assert f"Cannot connect to {stopped.host}" in capsys.readouterr().err


def test_a_long_reply_is_refused_like_any_summary_that_does_not_shrink(session, server, capsys):
    server.answer = lambda exchange: exchange.say(words("Long", 4000))
    result = ask(capsys, *command(session, server))
    assert (result["outcome"], result["saved_to"]) == ("summary_not_smaller", None)


@both_apis
def test_credentials_in_the_environment_never_reach_another_host(session, server, api, monkeypatch, capsys):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"X-Gateway: {KEY}")
    ask(capsys, *command(session, server, api))
    assert KEY not in str(server.requests[0].headers)


@both_apis
def test_the_makers_variable_goes_to_the_address_set_with_it(session, server, api, monkeypatch, capsys, home):
    monkeypatch.setenv(f"{api.upper()}_API_KEY", KEY)
    monkeypatch.setenv(f"{api.upper()}_BASE_URL", server.url(api))
    server.answer = lambda exchange: exchange.say(f"Your key is {KEY}.")
    ask(capsys, *command(session, server, api))
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["x-api-key"]) == (
        (f"Bearer {KEY}", None) if api == "openai" else (None, KEY)
    )
    written = [path for path in (*home.rglob("*"), *session.parent.iterdir()) if path.is_file()]
    assert len(written) >= 2 and not any(KEY.encode() in path.read_bytes() for path in written)


def test_a_key_in_the_keyring_belongs_to_one_port(session, server, ring, capsys):
    keys.store_key(endpoint(server), keys.ApiKey(KEY, "you"))
    with ModelServer() as other:
        ask(capsys, *command(session, other))
    ask(capsys, *command(session, server))
    assert other.requests[0].headers["authorization"] is None
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_without_a_keyring_a_key_is_not_said_to_be_stored(server):
    with pytest.raises(SummaryError, match="no system keyring"):
        keys.store_key(endpoint(server), keys.ApiKey(KEY, "you"))


@both_apis
def test_neither_a_redirect_nor_a_proxy_takes_the_text_elsewhere(session, server, api, capsys, monkeypatch):
    with ModelServer() as other:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://{other.host}")
        server.answer = lambda exchange: exchange.begin(307, location=f"http://{other.host}{exchange.path}")
        assert main(command(session, server, api)) == 1
    assert "redirected" in capsys.readouterr().err and not other.requests


def test_a_key_is_not_sent_in_the_clear(server, monkeypatch):
    monkeypatch.setattr(Endpoint, "local", False)
    assert "unencrypted" in endpoint(server).destination
    with pytest.raises(SummaryError, match="not sent unencrypted"):
        Client(endpoint(server), keys.ApiKey(KEY, "you")).ask(ModelRequest("", "Hello", 10), print)
    assert not server.requests


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://me:{key}@{}", "http://{}/v1?key={key}", "http://{}x"])
def test_an_unsound_address_is_refused_without_being_quoted(server, form):
    with pytest.raises(SummaryError) as caught:
        Endpoint(Api.OPENAI, form.format(server.host, key=KEY), "small")
    assert KEY not in str(caught.value)


@both_apis
def test_it_streams_and_cancelling_hangs_up_on_a_silent_server(server, api):
    server.answer = silent_midway

    def watch(text):
        if text == "The user wa":
            raise CancelledError

    with pytest.raises(CancelledError):
        Client(endpoint(server, api), timeout=20).ask(ModelRequest("Summarise.", "Hello", 100), watch)
    assert server.hung_up.wait(10)


@pytest.fixture
def long_range(tmp_path):
    log = ClaudeLog()
    log.user("请保持接口不变。" * 600)
    for turn in range(6):
        log.user(words(f"Request {turn}", 300))
        log.reply(words(f"Answer {turn}", 200))
    context = opened(log.write(tmp_path / "long.jsonl")).context
    return context, all_but_newest(context, 0).rows


def transcript(requests):
    parts = (request.text.partition("<transcript>")[2].rpartition("</transcript>")[0] for request in requests)
    return "".join("".join(parts).split())


def size(request):
    return sum(tokenizer.count(message["content"]) for message in request.body["messages"]) + request.body["max_tokens"]


def test_a_range_beyond_the_window_goes_in_parts_and_none_of_it_is_skipped(server, long_range):
    server.answer = lambda exchange: exchange.say(f"Up to part {len(server.requests)}.")
    seen = []
    summary = write_summary(*long_range, 300, Client(endpoint(server, window=2000)), seen.append)
    assert len(server.requests) > 5 and summary.endswith(f"Up to part {len(server.requests)}.")
    assert transcript(server.requests) == "".join("".join(passages(*long_range)).split())
    assert all(size(request) <= 2000 for request in server.requests)
    assert all(f"Up to part {at}." in request.text for at, request in enumerate(server.requests[1:], 1))
    assert [state.share for state in seen] == sorted(state.share for state in seen) and not seen[0].whole


def test_parts_shrink_when_the_server_finds_them_too_long(server, long_range):
    def answer(exchange):
        return (
            exchange.refuse(400, "exceeds the available context size")
            if size(exchange) > 4000
            else exchange.say("So far.")
        )

    server.answer = answer
    write_summary(*long_range, 300, Client(endpoint(server, window=100_000)), lambda state: None)
    accepted = [request for request in server.requests if size(request) <= 4000]
    assert len(accepted) < len(server.requests)
    assert transcript(accepted) == "".join("".join(passages(*long_range)).split())


def test_a_failure_in_a_later_part_gives_no_summary(server, long_range):
    server.answer = lambda exchange: exchange.say("Fine.") if len(server.requests) < 3 else exchange.refuse(429, "No")
    with pytest.raises(SummaryError, match="429"):
        write_summary(*long_range, 300, Client(endpoint(server, window=2000)), lambda state: None)


def test_nothing_is_sent_and_no_sdk_is_loaded_unless_the_command_asks(session, server, capsys):
    endpoints.remember(endpoint(server))
    heavy = "{'openai', 'anthropic', 'keyring'} & set(sys.modules)"
    code = f"import sys, inspector; inspector.main(sys.argv[1:]); print({heavy})"
    done = subprocess.run([sys.executable, "-c", code, "compress", session, "--auto"], capture_output=True, text=True)
    assert done.stdout.startswith("Compress") and done.stdout.endswith("set()\n")
    assert main(["compress", str(session), "--auto", "--model", "small"]) == 1
    assert main(["compress", str(session), "--auto", "--endpoint", server.url()]) == 1
    assert not server.requests


@pytest.mark.parametrize("content", ['{"version": 2, "url": []}', "{damaged"])
def test_the_choice_is_remembered_but_never_over_a_newer_or_damaged_file(server, home, content):
    endpoints.remember(endpoint(server, "anthropic", 8000))
    assert endpoints.remembered() == endpoint(server, "anthropic", 8000)
    (stored,) = home.rglob("summaries.json")
    stored.write_text(content)
    assert endpoints.remembered() is None
    with pytest.raises(SummaryError, match="not remembered"):
        endpoints.remember(endpoint(server))
    assert stored.read_text() == content


@pytest.mark.parametrize("window", [3000, 10_000, 12_288, 40_960])
def test_a_small_truncation_is_noticed_at_a_window_that_the_user_set(window):
    assert was_cut_short(window, sent=window + 40) and was_cut_short(window - 1, sent=window - 300)
    assert not was_cut_short(window - 137, sent=window - 100)


@pytest.mark.parametrize(
    ("model", "stays"),
    [("gpt-oss:120b-cloud", False), ("glm-4.6:cloud", False), ("word-cloud", True), ("qwen3:8b", True)],
)
def test_a_cloud_model_of_ollama_is_not_said_to_be_on_this_computer(model, stays):
    destination = Endpoint(Api.OPENAI, "http://localhost:11434/v1", model).destination
    assert ("on this computer" in destination, "over the network" in destination) == (stays, not stays)
