"""Against a real llama.cpp server. It proves the protocol, not quality, and takes about three minutes.

    pip install gguf safetensors ml_dtypes huggingface_hub
    hf download HuggingFaceTB/SmolLM2-135M-Instruct --include "*.json" --include model.safetensors \\
        --local-dir smollm
    python tests/summaries/smollm_to_gguf.py smollm smollm.gguf
    llama-server -m smollm.gguf --host 127.0.0.1 --port 8080 -t 1 -c 4096 -np 1 --temp 0 --repeat-penalty 1.3 &
    INSPECTOR_LLAMA_URL=http://127.0.0.1:8080 pytest tests/summaries/test_llama_cpp.py
"""

import os

import pytest

from inspector.compaction.compress import all_but_newest, compress_range
from inspector.summaries.by_model import write_summary
from inspector.summaries.client import Client, ModelRequest, TooLongError
from inspector.summaries.endpoints import Api, Endpoint, SummaryError
from tests.support.logs import ClaudeLog
from tests.support.opening import opened, saved_and_reopened, sent

URL = os.environ.get("INSPECTOR_LLAMA_URL", "").rstrip("/")
pytestmark = pytest.mark.skipif(not URL, reason="set INSPECTOR_LLAMA_URL to the address of a llama.cpp server")


@pytest.fixture(params=list(Api))
def client(request):
    """llama.cpp speaks both APIs."""
    return Client(Endpoint(request.param, URL + ("/v1" if request.param is Api.OPENAI else ""), "any", 4096))


def test_a_range_is_summarised_in_parts_streamed_and_saved(client, tmp_path):
    log = ClaudeLog()
    log.user("Find out why the shop's nightly import is slow. Do not change the database.")
    for night in range(7):
        lines = "\n".join(f"The import of the orders was slow, as it waited for lock {lock}." for lock in range(25))
        log.reply(calls=[("Read", {"file_path": f"logs/night{night}.txt"}, lines)])
    log.reply("The import is slow because it waits for locks.")
    document = opened(log.write(tmp_path / "session.jsonl"))
    chosen, seen = all_but_newest(document.context, 0), []
    summary = write_summary(document.context, chosen.rows, 200, client, seen.append)
    assert seen[-1].part > 1 and len({state.text for state in seen}) > 3
    document.apply(compress_range(document.context, chosen, summary))
    assert sent(saved_and_reopened(document).context) == [("summary", summary)]


def test_a_reply_at_its_limit_is_refused(client):
    with pytest.raises(SummaryError, match="length limit"):
        client.ask(ModelRequest("You tell stories.", "Tell me a long story about a heron.", 3), lambda text: None)


def test_a_request_beyond_the_window_is_recognised(client):
    with pytest.raises(TooLongError):
        client.ask(ModelRequest("Summarise.", "The heron waits. " * 10_000, 10), lambda text: None)
