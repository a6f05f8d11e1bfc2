"""Replace secrets and phrases in any text. A preview and the file that is written from it both ask here."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

REDACTED = "[REDACTED]"
"""This stands in for every secret."""

# An agent or a preview may cut a key in two. A piece of this length gives too much of the key away.
_SHORTEST_PIECE = 20
# A title shows where it was cut short, so a shorter piece can be recognised there.
_SHORTEST_BEFORE_ELLIPSIS, _ELLIPSES = 8, ("…", "...")
# A short text occurs by chance in ids, times, signatures and images, which must stay as they are.
_SHORTEST_UNMISTAKABLE = 12
_MACHINE_MADE = re.compile(r"[0-9a-f-]{36}|[\d:.T+-]{19,32}Z?|(?:data:[\w/+.-]+;base64,)?[\w+/=-]{200,}")
_PLAIN_RUN = re.compile(r"[A-Za-z0-9]+")

_Span = tuple[int, int, str]
"""The start and the end of a part of a text, and what takes its place."""


@dataclass(frozen=True, repr=False)
class Masks:
    """What to replace. It has no `repr`, so that no log or traceback can show a secret."""

    secrets: tuple[str, ...] = ()
    """Each becomes `REDACTED`, and so does a long piece of it."""
    phrases: tuple[tuple[str, str], ...] = ()
    """Each pair is a text and the text that takes its place."""

    def __bool__(self) -> bool:
        return bool(self.secrets or self.phrases)

    def applied(self, text: str) -> str:
        """The text with every secret and phrase replaced. Of two that start together, the longer one counts."""
        spans = sorted((*self._secret_spans(text), *self._phrase_spans(text)), key=lambda span: (span[0], -span[1]))
        parts, done = [], 0
        for start, end, replacement in spans:
            if start >= done:
                parts += [text[done:start], replacement]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text

    def may_be_in(self, escaped: bytes) -> bool:
        """Whether JSON could hold anything to replace. This is quick, because JSON never escapes letters and digits."""
        return any(run in escaped for run in self._plain_runs)

    def _secret_spans(self, text: str) -> Iterator[_Span]:
        for secret in self._spellings:
            for start, end in _pieces_of(secret, text):
                if len(secret) >= _SHORTEST_UNMISTAKABLE or not is_machine_made(text):
                    yield start, end, REDACTED

    def _phrase_spans(self, text: str) -> Iterator[_Span]:
        for opening, phrases in self._by_opening.items():
            for start in _starts(opening, text):
                yield from ((start, start + len(old), new) for old, new in phrases if text.startswith(old, start))

    @cached_property
    def _spellings(self) -> tuple[str, ...]:
        """Each secret as it is, and as it stands inside a call's arguments, which may themselves hold JSON."""
        spellings = dict.fromkeys(self.secrets)
        for _ in range(2):
            escaped = (json.dumps(text, ensure_ascii=only_ascii) for text in spellings for only_ascii in (False, True))
            spellings |= dict.fromkeys([text[1:-1] for text in escaped])
        return tuple(spellings)

    @cached_property
    def _by_opening(self) -> dict[str, list[tuple[str, str]]]:
        """The phrases by their first characters, as there can be hundreds that all begin alike."""
        groups = defaultdict(list)
        for old, new in self.phrases:
            groups[old[:_SHORTEST_BEFORE_ELLIPSIS]].append((old, new))
        return groups

    @cached_property
    def _plain_runs(self) -> set[bytes]:
        ends = [
            end for secret in self.secrets for end in (secret[:_SHORTEST_BEFORE_ELLIPSIS], secret[-_SHORTEST_PIECE:])
        ]
        return {max(_PLAIN_RUN.findall(text), key=len, default="").encode() for text in (*ends, *self._by_opening)}


def is_machine_made(text: str) -> bool:
    """Whether a text is only an id, a time, a signature or the data of an image."""
    return _MACHINE_MADE.fullmatch(text) is not None


def masked(text: str, several: Iterable[Masks]) -> str:
    """The text after each of these has been applied in turn."""
    for masks in several:
        text = masks.applied(text)
    return text


def _pieces_of(secret: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the text holds the secret, or enough of its start or of its end."""
    is_key = " " not in secret
    for start in _starts(secret[:_SHORTEST_BEFORE_ELLIPSIS], text):
        length = _shared_start(secret, text[start : start + len(secret)])
        if (
            length == len(secret)
            or (is_key and length >= _SHORTEST_PIECE)
            or text.startswith(_ELLIPSES, start + length)
        ):
            yield start, start + length
    for start in _starts(secret[-_SHORTEST_PIECE:], text) if is_key and len(secret) > _SHORTEST_PIECE else ():
        end = start + _SHORTEST_PIECE
        yield end - _shared_start(secret[::-1], text[max(0, end - len(secret)) : end][::-1]), end


def _shared_start(one: str, other: str) -> int:
    """How many characters two texts have in common at their start."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _starts(part: str, text: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)
