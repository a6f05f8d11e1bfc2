"""This module sends one streamed request to a model's server, through the OpenAI or the Anthropic SDK.

It never follows a redirect, and never retries a failed call unchanged.
"""

import asyncio
import importlib
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from inspector.model.errors import InspectorError
from inspector.summaries.endpoints import MAKERS, Api, Endpoint, SummaryError
from inspector.summaries.keys import ApiKey
from inspector.summaries.overflow import says_too_long, was_cut_short
from inspector.text.wording import one_line
from inspector.tokens import tokenizer

TIMEOUT = 300.0
_POLL = 0.1
_COMPLETE = ("stop", "end_turn", "stop_sequence")
_AT_LIMIT = ("length", "max_tokens", "model_context_window_exceeded")
_ANTHROPIC_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_REASONING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_OWN_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
    "anthropic-version",
)
# No token has this many characters, so a server that sends more for each allowed token has ignored the limit.
_MOST_PER_TOKEN = 30


class TooLongError(SummaryError):
    """A `TooLongError` is raised when a request for a summary exceeds the model's context window."""


class ModelRequest(NamedTuple):
    instructions: str
    text: str
    most_tokens: int


class _Delta(NamedTuple):
    """A `_Delta` is one piece of a streamed reply: some text, the reason why the reply ended, or a token count."""

    text: str = ""
    ending: str | None = None
    read: int = 0
    """`read` is the size of the prompt in tokens, by the server's count."""


@dataclass(frozen=True)
class Client:
    """A `Client` asks a model on a server for a summary, through OpenAI's or Anthropic's API."""

    endpoint: Endpoint
    key: ApiKey | None = None
    timeout: float = TIMEOUT
    """The client gives up after the server has been silent for this many seconds."""

    @property
    def window(self) -> int:
        return self.endpoint.window or self.endpoint.assumed_window

    def ask(self, request: ModelRequest, watch: Callable[[str], None]) -> str:
        """Send a request to the model and return its whole reply, or raise `SummaryError`.

        `watch` gets the reply so far several times a second, even while nothing comes, and raises to stop the request.
        """
        if self.key and self.endpoint.exposed:
            raise SummaryError(f"A key is not sent unencrypted to {self.endpoint.host}; use an https address.")
        sdk = importlib.import_module(self.endpoint.api.value)
        try:
            reply, ending, read = asyncio.run(self._watched(sdk, request, watch))
        except InspectorError:
            raise
        except Exception as error:
            # A server can send anything, and the SDKs pass on whatever that causes. The cause may quote the key.
            raise self._explained(sdk, error) from None
        may_truncate = self.endpoint.url not in MAKERS.values()
        if may_truncate and read and was_cut_short(read, sent := tokenizer.count(request.instructions + request.text)):
            raise TooLongError(
                f"{self.endpoint.host} cut the prompt short: it read {read:,} of about {sent:,} tokens. "
                "Give the model a larger window there."
            )
        return self._checked(reply, ending)

    async def _watched(self, sdk: Any, request: ModelRequest, watch: Callable[[str], None]) -> _Delta:
        """Receive the whole reply, and meanwhile pass the text so far to `watch` several times a second.

        This is asynchronous only because a blocking read cannot be interrupted, and a local model can be silent for
        long.
        """
        parts: list[str] = []
        watch("")
        task = asyncio.create_task(self._receive(sdk, request, parts))
        try:
            while not task.done():
                await asyncio.wait([task], timeout=_POLL)
                watch(self._clean("".join(parts)))
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        return task.result()._replace(text=self._clean("".join(parts)))

    async def _receive(self, sdk: Any, request: ModelRequest, parts: list[str]) -> _Delta:
        # A proxy would take text that was promised to stay on this computer elsewhere.
        http = sdk.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=not self.endpoint.local, event_hooks={"request": [self._set_headers]}
        )
        kind, deltas = (
            (sdk.AsyncOpenAI, _openai) if self.endpoint.api is Api.OPENAI else (sdk.AsyncAnthropic, _anthropic)
        )
        ending, read, room = None, 0, request.most_tokens * _MOST_PER_TOKEN
        async with kind(
            api_key="unused", base_url=self.endpoint.url, http_client=http, max_retries=0, timeout=self.timeout
        ) as client:
            async for delta in deltas(client, self.endpoint, request):
                parts.append(delta.text)
                ending, read = delta.ending or ending, delta.read or read
                if (room := room - len(delta.text)) < 0:
                    return _Delta(ending="length")
        return _Delta(ending=ending, read=read)

    async def _set_headers(self, request: Any) -> None:
        """Strip an outgoing HTTP request down to the headers that we allow, and add the key for this endpoint.

        The SDKs add credentials and account names from the environment, whichever host they are talking to.
        """
        for name in [name for name in request.headers if name.lower() not in _OWN_HEADERS]:
            del request.headers[name]
        if self.key and (self.endpoint.api is Api.OPENAI or self.key.is_gateway_token):
            request.headers["authorization"] = f"Bearer {self.key.secret}"
        elif self.key:
            request.headers["x-api-key"] = self.key.secret

    def _clean(self, reply: str) -> str:
        return self._redacted(_REASONING.sub("", reply)).strip()

    def _redacted(self, text: str) -> str:
        # Local servers are often given a stand-in such as "ollama", which is no secret and may be a word of the text.
        return text.replace(self.key.secret, "[key]") if self.key and len(self.key.secret) > 8 else text

    def _checked(self, reply: str, ending: str | None) -> str:
        """Return the reply if it is complete and not empty, and raise `SummaryError` otherwise."""
        host = self.endpoint.host
        if ending in _AT_LIMIT:
            raise SummaryError(
                f"The reply from {host} was cut off at its length limit, which grows with the model's window."
            )
        if ending is not None and ending not in _COMPLETE:
            raise SummaryError(f"The reply from {host} was cut off ({one_line(self._redacted(str(ending)), 40)}).")
        if not reply:
            raise SummaryError(f"The reply from {host} was empty.")
        if ending is None:
            raise SummaryError(f"The reply from {host} was cut off before its end.")
        return reply

    def _explained(self, sdk: Any, error: Exception) -> SummaryError:
        """Turn an exception from the SDK into a `SummaryError` that tells the user the cause."""
        host = self.endpoint.host
        # In mid-stream, the errors of the SDK's HTTP library come through as they are.
        causes = " ".join(type(cause).__name__ for cause in (error, error.__cause__))
        if "Timeout" in causes:
            return SummaryError(f"The request to {host} timed out after {self.timeout:g} seconds of silence.")
        if "RemoteProtocolError" in causes or "ReadError" in causes:
            return SummaryError(f"The reply from {host} was cut off: the connection was lost.")
        if "ProxyError" in causes:
            return SummaryError(f"Cannot connect to {host}: the proxy that the environment names refused.")
        if isinstance(error, sdk.APIConnectionError):
            certificate = "certificate" in str(error.__cause__).lower()
            cause = "its certificate is not trusted" if certificate else "check the address, and that the server runs"
            return SummaryError(f"Cannot connect to {host}: {cause}.")
        if not isinstance(error, sdk.APIError):
            return SummaryError(f"The reply from {host} is not what the {self.endpoint.api} API sends.")
        return self._refusal(getattr(error, "status_code", 200), error)

    def _refusal(self, status: int, error: Any) -> SummaryError:
        host = self.endpoint.host
        if status in (401, 403):
            # What a server says here often quotes a part of the key.
            whose = f"refused the key from {self.key.source}" if self.key else "needs a key, and none was found for it"
            return SummaryError(f"{host} {whose} ({status}).")
        if 300 <= status < 400:
            return SummaryError(f"{host} redirected the request ({status}); give the new address if you trust it.")
        message = self._redacted(message_in(error.body) or error.message)
        said, too_long = one_line(message, 200).rstrip("."), says_too_long(status, message)
        if status == 429 and not too_long:
            wait = error.response.headers.get("retry-after", "")
            advice = f"; try again in {wait} seconds" if re.fullmatch(r"\d{1,6}", wait) else ""
            return SummaryError(f"{host} is limiting requests (429: {said}){advice}.")
        kind = TooLongError if too_long else SummaryError
        return kind(f"{host} reported an error{'' if status == 200 else f' ({status})'}: {said}.")


def message_in(body: object) -> str:
    """Return the message in the parsed JSON body of a server's error, or an empty string if it has none."""
    if isinstance(body, list) and body:
        return message_in(body[0])  # As Gemini wraps it.
    if isinstance(body, dict):
        return message_in(body.get("error") or body.get("message"))
    return body if isinstance(body, str) else ""


async def _openai(client: Any, endpoint: Endpoint, request: ModelRequest) -> AsyncIterator[_Delta]:
    async for chunk in await _openai_stream(client, endpoint, request):
        yield _Delta(read=_tokens(chunk.usage, "prompt_tokens"))
        for choice in chunk.choices or ():
            yield _Delta((choice.delta and choice.delta.content) or "", choice.finish_reason)


async def _openai_stream(client: Any, endpoint: Endpoint, request: ModelRequest) -> Any:
    """Start a streamed chat completion, and try again with other fields if the server rejects an optional one.

    Servers differ in the fields that they take, and a gateway's address does not tell which server is behind it.
    """
    from openai import BadRequestError, UnprocessableEntityError

    # OpenAI's newer models, also on Azure, refuse the older name for the limit. Many other servers ignore the newer.
    limit = "max_completion_tokens" if endpoint.url.startswith(MAKERS[Api.OPENAI]) else "max_tokens"
    fields = {limit: request.most_tokens, "stream_options": {"include_usage": True}}
    messages = [{"role": "system", "content": request.instructions}, {"role": "user", "content": request.text}]
    while True:
        try:
            return await client.chat.completions.create(model=endpoint.model, messages=messages, stream=True, **fields)
        except (BadRequestError, UnprocessableEntityError) as error:
            said = str(error.body)
            if "max_tokens" in fields and "max_completion_tokens" in said and not says_too_long(400, said):
                fields["max_completion_tokens"] = fields.pop("max_tokens")
            elif "stream_options" in fields and "stream_options" in said:
                del fields["stream_options"]
            else:
                raise


def _tokens(usage: Any, *names: str) -> int:
    return sum(number for name in names if isinstance(number := getattr(usage, name, None), int))


async def _anthropic(client: Any, endpoint: Endpoint, request: ModelRequest) -> AsyncIterator[_Delta]:
    stream = await client.messages.create(
        model=endpoint.model,
        system=request.instructions,
        messages=[{"role": "user", "content": request.text}],
        max_tokens=request.most_tokens,
        stream=True,
    )
    async for event in stream:
        if event.type == "content_block_delta" and event.delta.type == "text_delta":
            yield _Delta(event.delta.text)
        elif event.type == "message_start":
            yield _Delta(read=_tokens(getattr(event.message, "usage", None), *_ANTHROPIC_INPUT))
        elif event.type == "message_delta":
            yield _Delta(ending=event.delta.stop_reason, read=_tokens(event.usage, *_ANTHROPIC_INPUT))
