"""What particular providers, gateways and proxies need, each against a stand-in on loopback."""

import os
import select
import socket
import socketserver
import threading

import pytest

from inspector.compaction.compress import all_but_newest
from inspector.summaries import keys
from inspector.summaries.by_model import write_summary
from inspector.summaries.client import Client, ModelRequest, TooLongError
from inspector.summaries.endpoints import MAKERS, Api, Endpoint, SummaryError
from inspector.summaries.overflow import was_cut_short
from inspector.tokens import tokenizer
from tests.support.logs import ClaudeLog, words
from tests.support.opening import opened

TOKEN = "gateway-0123456789"
both_apis = pytest.mark.parametrize("api", list(Api))


def ask(endpoint):
    return Client(endpoint, keys.environment_key(endpoint)).ask(
        ModelRequest("Summarise.", "Hello", 100), lambda _: None
    )


def at(server, api=Api.OPENAI, window=None):
    return Endpoint(api, server.url(api), "small", window)


@pytest.mark.parametrize(
    ("field", "status", "refusal", "limit"),
    [
        ("max_tokens", 400, "'max_tokens' is not supported. Use 'max_completion_tokens'.", "max_completion_tokens"),
        ("stream_options", 422, "Extra inputs are not permitted: stream_options", "max_tokens"),
    ],
)
def test_a_field_that_is_refused_by_name_is_changed_once(server, field, status, refusal, limit):
    server.answer = lambda asked: asked.refuse(status, refusal) if field in asked.body else asked.say("Fine.")
    assert ask(at(server)) == "Fine." and len(server.requests) == 2 and server.requests[1].body[limit] == 100
    server.answer = lambda asked: asked.refuse(status, refusal)
    with pytest.raises(SummaryError, match=str(status)):
        ask(at(server))
    assert len(server.requests) == 4


def test_a_gateways_token_is_a_bearer_token_for_that_gateway_only(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", TOKEN)
    assert keys.environment_key(Endpoint(Api.ANTHROPIC, MAKERS[Api.ANTHROPIC], "small")) is None
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url("anthropic"))
    ask(at(server, Api.ANTHROPIC))
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["x-api-key"]) == (f"Bearer {TOKEN}", None)


@pytest.mark.parametrize(
    ("status", "message", "too_long"),
    [
        (400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", True),
        (400, "Your request exceeded model token limit: 262144 (requested: 291351)", True),
        (400, "Range of input length should be [1, 129024]", True),
        (400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens.", True),
        (400, "Please reduce the length of the messages or completion.", True),
        (400, "prompt token count of 140000 exceeds the limit of 128000", True),
        (400, "'max_tokens' or 'max_completion_tokens' is too large: 2000.", True),
        (429, "Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 45000.", True),
        (429, "Too many tokens, please wait before trying again.", False),
        (400, "The model does not exist.", False),
    ],
)
def test_each_wording_of_too_long(server, status, message, too_long):
    server.answer = lambda exchange: exchange.refuse(status, message)
    with pytest.raises(SummaryError) as caught:
        ask(at(server))
    assert isinstance(caught.value, TooLongError) == too_long and len(server.requests) == 1


@both_apis
def test_a_prompt_that_was_silently_cut_is_sent_again_in_smaller_parts(server, api, tmp_path):
    whole = []

    def as_ollama(exchange):
        size = tokenizer.count(exchange.text) + 150
        whole.extend([exchange.text] if size <= 4096 else [])
        exchange.begin()
        if exchange.anthropic:
            exchange.event({"type": "message_start", "message": {"usage": {"input_tokens": min(size, 4096)}}})
        exchange.write("So far.")
        if exchange.body.get("stream_options", {}).get("include_usage"):
            exchange.event({"choices": [], "usage": {"prompt_tokens": min(size, 4096)}})
        exchange.end()

    log = ClaudeLog()
    for turn in range(12):
        log.user(words(f"Request {turn}", 500))
        log.reply(words(f"Answer {turn}", 300))
    context, server.answer = opened(log.write(tmp_path / "long.jsonl")).context, as_ollama
    write_summary(context, all_but_newest(context, 0).rows, 300, Client(at(server, api, 100_000)), lambda _: None)
    assert len(whole) < len(server.requests) and all(f"Request {turn} " in "".join(whole) for turn in range(12))


def test_a_count_that_merely_differs_is_no_cut():
    assert was_cut_short(4095, 4500) and was_cut_short(3000, 9000)
    assert not (was_cut_short(3600, 4500) or was_cut_short(5200, 4500) or was_cut_short(10, 4500))


class Socks(socketserver.BaseRequestHandler):
    """Notes the name that is asked for, and leads every connection to the stand-in."""

    def handle(self):
        client = self.request
        client.recv(257)
        client.sendall(b"\5\0")
        self.server.names.append(client.recv(262)[5:-2].decode())
        client.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.target) as target:
            other = {client: target, target: client}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@both_apis
def test_a_socks_proxy_carries_what_leaves_the_computer_and_nothing_else(server, api, monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.names, proxy.target = [], server.server_address
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        try:
            assert ask(at(server, api)) and proxy.names == []
            # Taken for another computer, the stand-in is still the only place that a request can reach.
            monkeypatch.setattr(Endpoint, "local", False)
            assert ask(Endpoint(api, server.url(api).replace("127.0.0.1", "localhost"), "small"))
        finally:
            proxy.shutdown()
    assert proxy.names == ["localhost"]
