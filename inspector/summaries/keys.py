"""This module finds and stores API keys.

A key belongs to one scheme, host and port, and is stored only in the keyring.
"""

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
    """`source` tells the user where the key came from, such as "OPENAI_API_KEY" or "the system keyring"."""

    @property
    def is_gateway_token(self) -> bool:
        return self.source == _GATEWAY_TOKEN

    def __post_init__(self) -> None:
        # The HTTP library would refuse such a key too, but with an error that quotes the key.
        if not (self.secret.isascii() and self.secret.isprintable()) or " " in self.secret:
            raise SummaryError(f"The key from {self.source} holds characters that no key has.")


def usual_url(api: Api) -> str:
    """Return an API's default URL: `OPENAI_BASE_URL` or `ANTHROPIC_BASE_URL` if it is set, or else the maker's own."""
    return os.environ.get(f"{_PREFIXES[api]}_BASE_URL") or MAKERS[api]


def key_in(variable: str) -> ApiKey:
    """Return the API key in an environment variable, or raise `SummaryError` if the variable is not set."""
    if not (secret := os.environ.get(variable, "").strip()):
        # The error does not quote the variable's name, in case the key itself was given by mistake.
        raise SummaryError("The environment variable that should hold the key is not set.")
    return ApiKey(secret, variable)


def environment_key(endpoint: Endpoint) -> ApiKey | None:
    """Return the key in the maker's usual environment variables, or None unless those are meant for this endpoint.

    A gateway's token takes precedence over a key, as in Claude Code, but is never sent to the maker's own API.
    """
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
    """Return an endpoint's API key from the environment or else the system keyring, or None if neither has one.

    The call can block while the user unlocks the keyring.
    """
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
