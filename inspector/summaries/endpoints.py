"""This module describes the server and model that write a summary, and remembers the user's last choice of them."""

import ipaddress
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import msgspec

from inspector.model.errors import InspectorError
from inspector.storage import config_folder, read_json, write_json

VERSION = 1
SMALLEST_WINDOW = 1000


class SummaryError(InspectorError):
    """A `SummaryError` is raised when a model cannot be set up or writes no summary. The session is unchanged."""


class Api(StrEnum):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"


MAKERS = {Api.OPENAI: "https://api.openai.com/v1", Api.ANTHROPIC: "https://api.anthropic.com"}


def origin_of(url: str) -> str:
    """Return a URL's scheme, host and port, which is what an API key belongs to.

    A URL that is malformed, or that could itself hold a key, raises `SummaryError`.
    """
    parts = _parts(url)
    host = f"[{parts.hostname}]" if ":" in str(parts.hostname) else parts.hostname
    usual = parts.port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{host}" + ("" if usual else f":{parts.port}")


def require_usable_window(window: int) -> None:
    """Raise `SummaryError` if a model's context window is too small to write a summary in."""
    if window < SMALLEST_WINDOW:
        raise SummaryError(f"The model's window must be at least {SMALLEST_WINDOW:,} tokens.")


def _parts(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isascii() or not url.isprintable() or " " in url or "\\" in url:
        raise SummaryError("The endpoint must be an address such as http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise SummaryError("The endpoint cannot hold a password or a query; give a key separately.")
    return parts


@dataclass(frozen=True)
class Endpoint:
    """An `Endpoint` names a model on a server, with the server's URL and the API that it speaks."""

    api: Api
    url: str
    model: str
    window: int | None = None
    """`window` is the model's context window in tokens, if the user gave it."""

    def __post_init__(self) -> None:
        _parts(self.url)
        if self.window is not None:
            require_usable_window(self.window)

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def host(self) -> str:
        return self.origin.partition("://")[2]

    @property
    def local(self) -> bool:
        """Return whether the server is on this computer."""
        name = str(urlsplit(self.url).hostname)
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"

    @property
    def is_cloud_model(self) -> bool:
        """Return whether the model's tag is one of those that Ollama passes on to its own servers."""
        tag = self.model.lower().partition(":")[2]
        return tag == "cloud" or tag.endswith(("-cloud", ":cloud"))

    @property
    def keeps_text_here(self) -> bool:
        """Return whether both the server and, as far as its name tells, the model are on this computer."""
        return self.local and not self.is_cloud_model

    @property
    def exposed(self) -> bool:
        """Return whether requests would travel unencrypted to another computer."""
        return not self.local and self.origin.startswith("http:")

    @property
    def destination(self) -> str:
        """Return words that tell the user where their text would be sent, and whether it leaves this computer."""
        if self.keeps_text_here:
            return f"{self.host}, on this computer"
        if self.local:
            return f"{self.host}, which passes it on over the network to Ollama's cloud"
        return f"{self.host}, over the network" + (", unencrypted" if self.exposed else "")

    @property
    def assumed_window(self) -> int:
        """Return the context window to assume for the model when the user gives none.

        A local server may cut a long prompt without saying so, so its guess is the smallest usual window.
        """
        return 4096 if self.keeps_text_here else 100_000 if self.url in MAKERS.values() else 32_000


def _settings_path() -> Path:
    return config_folder() / "summaries.json"


def remembered() -> Endpoint | None:
    """Return the endpoint that the user chose last, or None if no usable one is stored."""
    stored = read_json(_settings_path())
    try:
        return msgspec.convert(stored, Endpoint) if stored.get("version") == VERSION else None
    except (ValueError, SummaryError):
        return None


def remember(endpoint: Endpoint) -> None:
    path = _settings_path()
    try:
        if path.exists() and read_json(path).get("version") != VERSION:
            raise SummaryError(f"The model is not remembered, as {path} is damaged or from a newer version.")
        write_json(path, {"version": VERSION, **asdict(endpoint)})
    except OSError as error:
        raise SummaryError(f"The model is not remembered: {path} cannot be written.") from error
