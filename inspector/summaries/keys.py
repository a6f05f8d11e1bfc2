"""API keys. Each belongs to one scheme, host and port, and is stored nowhere but in the system keyring."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from inspector.summaries.endpoints import MAKERS, Api, Endpoint, SummaryError, origin_of

SERVICE = "transcript-inspector"
_PREFIXES = {Api.OPENAI: "OPENAI", Api.ANTHROPIC: "ANTHROPIC"}
_GATEWAY_TOKEN = "ANTHROPIC_AUTH_TOKEN"


@dataclass(frozen=True)
class ApiKey:
    secret: str = field(repr=False)
    source: str
    """Where it came from, for people: "OPENAI_API_KEY", "the system keyring"."""

    @property
    def is_gateway_token(self) -> bool:
        return self.source == _GATEWAY_TOKEN

    def __post_init__(self) -> None:
        # The HTTP library would refuse it too, but in words that quote it.
        if not (self.secret.isascii() and self.secret.isprintable()) or " " in self.secret:
            raise SummaryError(f"The key from {self.source} holds characters that no key has.")


def usual_url(api: Api) -> str:
    """The address that the maker's own variables are meant for, as its SDK reads them."""
    return os.environ.get(f"{_PREFIXES[api]}_BASE_URL") or MAKERS[api]


def key_in(variable: str) -> ApiKey:
    if not (secret := os.environ.get(variable, "").strip()):
        # Not quoted, in case it was the key itself that was given by mistake.
        raise SummaryError("The environment variable that should hold the key is not set.")
    return ApiKey(secret, variable)


def environment_key(endpoint: Endpoint) -> ApiKey | None:
    """A gateway's token goes before a key, as in Claude Code, but never to the maker's own API."""
    variables = [f"{_PREFIXES[endpoint.api]}_API_KEY"]
    if endpoint.api is Api.ANTHROPIC and endpoint.origin != MAKERS[Api.ANTHROPIC]:
        variables.insert(0, _GATEWAY_TOKEN)
    try:
        meant_for = origin_of(usual_url(endpoint.api))
    except SummaryError:
        return None
    variable = next((name for name in variables if os.environ.get(name, "").strip()), None)
    return key_in(variable) if variable and meant_for == endpoint.origin else None


def find_key(endpoint: Endpoint) -> ApiKey | None:
    """This can wait for the user to unlock the keyring."""
    if key := environment_key(endpoint):
        return key
    import keyring

    secret = None
    # Each platform's keyring fails in its own way, and a local server needs no key at all.
    with suppress(Exception):
        secret = keyring.get_password(SERVICE, endpoint.origin)
    return ApiKey(secret.strip(), "the system keyring") if secret else None


def store_key(endpoint: Endpoint, key: ApiKey) -> None:
    import keyring

    with suppress(Exception):
        keyring.set_password(SERVICE, endpoint.origin, key.secret)
        if keyring.get_password(SERVICE, endpoint.origin) == key.secret:
            return
    raise SummaryError("The key was not stored: no system keyring is available.")
