"""This module replaces secrets and phrases in a text. The preview and the saved file both use it, so they agree."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

REDACTED = "[REDACTED]"
"""This text replaces every masked secret."""

# An agent or a preview may cut a key in two. A piece of this many characters gives too much away, so it is masked too.
_SHORTEST_PIECE = 20
# A title ends in an ellipsis where it was cut short, so a shorter piece of a secret can be recognised there.
_SHORTEST_BEFORE_ELLIPSIS, _ELLIPSES = 8, ("…", "...")
# A secret shorter than this can occur by chance in ids, times, signatures and images, which must stay as they are.
_SHORTEST_UNMISTAKABLE = 12
_MACHINE_MADE = re.compile(r"[0-9a-f-]{36}|[\d:.T+-]{19,32}Z?|(?:data:[\w/+.-]+;base64,)?[\w+/=-]{200,}")
_PLAIN_RUN = re.compile(r"[A-Za-z0-9]+")
_WEAK = re.compile(r'password="([^"]+)"')
# These patterns must give the same result on a text and on its JSON-escaped form.
_GAP, _QUOTE = r"(?:[ \t]|\\+t)*+", r"""\\*["'`]"""
_PASSWORD_LABEL = re.compile(
    r"(?:(?:pass(?:word|wd|phrase)|(?-i:_PASS|_PWD|SECRET(?:_KEY)?))"
    rf"(?:{_QUOTE}{_GAP}(?::|=>?){_GAP}{_QUOTE}|{_GAP}(?::=?|=>?){_GAP}(?:{_QUOTE})?)"
    r"|(?:--password |sshpass -p ?|pass(?:word|phrase)(?: [\w.@-]+){0,4} (?:is|was|now|still|to):? )"
    rf"(?:{_QUOTE})?)\Z",
    re.IGNORECASE,
)
_USER_IN_A_URL = re.compile(r"://[\w.%+-]*:\Z")
_GOES_ON = re.compile(r"[\w(\[]|[.-]\w", re.ASCII)
LONGEST_LABEL = 100
"""The label of a weak password is looked for in so many characters before it."""

_Span = tuple[int, int, str]
"""A `_Span` gives the start and the end of a part of a text, and the text that replaces that part."""


@dataclass(frozen=True, repr=False)
class Masks:
    """A `Masks` value holds the secrets and phrases to replace in a text.

    It has no `repr`, so that no log or traceback can show a secret.
    """

    secrets: tuple[str, ...] = ()
    """Each of these secrets is replaced by `REDACTED`, and so is a long piece of its start or its end.

    One in the form that `weak_password` gives is replaced only after a label.
    """
    phrases: tuple[tuple[str, str], ...] = ()
    """Each pair holds a phrase to find and the text that replaces it."""

    def __bool__(self) -> bool:
        return bool(self.secrets or self.phrases)

    def applied(self, text: str, before: str = "") -> str:
        """Return the text with every secret and phrase replaced.

        Of two matches that start together, the longer wins. `before` is what precedes the text in its file, such as
        its key, which may label it as a password.
        """
        spans = [*self._secret_spans(text), *self._weak_spans(text, before), *self._phrase_spans(text)]
        spans.sort(key=lambda span: (span[0], -span[1]))
        parts, done = [], 0
        for start, end, replacement in spans:
            if start >= done:
                parts += [text[done:start], replacement]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text

    def may_be_in(self, escaped: bytes) -> bool:
        """Return whether raw JSON bytes could hold a secret or a phrase to replace.

        The check is quick and needs no parsing, because JSON never escapes letters and digits.
        """
        return any(run in escaped for run in self._plain_runs)

    def _secret_spans(self, text: str) -> Iterator[_Span]:
        for secret in self._spellings:
            for start, end in _pieces_of(secret, text):
                if len(secret) >= _SHORTEST_UNMISTAKABLE or not is_machine_made(text):
                    yield start, end, REDACTED

    def _weak_spans(self, text: str, before: str) -> Iterator[_Span]:
        for password in self._weak_spellings:
            for start in _starts(password, text):
                end, label = start + len(password), (before + text[max(0, start - LONGEST_LABEL) : start])
                in_a_url = text.startswith("@", end) and _USER_IN_A_URL.search(label)
                if in_a_url or (not _GOES_ON.match(text, end) and _PASSWORD_LABEL.search(label[-LONGEST_LABEL:])):
                    yield start, end, REDACTED

    def _phrase_spans(self, text: str) -> Iterator[_Span]:
        for opening, phrases in self._by_opening.items():
            for start in _starts(opening, text):
                yield from ((start, start + len(old), new) for old, new in phrases if text.startswith(old, start))

    @cached_property
    def _spellings(self) -> tuple[str, ...]:
        return _spellings_of(secret for secret in self.secrets if not weak_value(secret))

    @cached_property
    def _weak_spellings(self) -> tuple[str, ...]:
        return _spellings_of(filter(None, map(weak_value, self.secrets)))

    @cached_property
    def _by_opening(self) -> dict[str, list[tuple[str, str]]]:
        """Return the phrases grouped by their first characters, so that hundreds with one prefix need one search."""
        groups = defaultdict(list)
        for old, new in self.phrases:
            groups[old[:_SHORTEST_BEFORE_ELLIPSIS]].append((old, new))
        return groups

    @cached_property
    def _plain_runs(self) -> set[bytes]:
        """Return runs of letters and digits, at least one of which occurs in any text that these masks change."""
        values = (weak_value(secret) or secret for secret in self.secrets)
        ends = [end for value in values for end in (value[:_SHORTEST_BEFORE_ELLIPSIS], value[-_SHORTEST_PIECE:])]
        return {max(_PLAIN_RUN.findall(text), key=len, default="").encode() for text in (*ends, *self._by_opening)}


def weak_password(value: str) -> str:
    """Return the secret that stands for a password which is too short or too common a word to mask everywhere.

    Such a password is masked only where a label or a URL shows that it is one.
    """
    return f'password="{value}"'


def weak_value(secret: str) -> str:
    """Return the value that `weak_password` was given, or "" for any other secret."""
    return match[1] if (match := _WEAK.fullmatch(secret)) else ""


def is_machine_made(text: str) -> bool:
    """Return whether a whole text is only an id, a time, a signature or the data of an image."""
    return _MACHINE_MADE.fullmatch(text) is not None


def masked(text: str, several: Iterable[Masks], before: str = "") -> str:
    """Return the text after applying each `Masks` value in turn."""
    for masks in several:
        text = masks.applied(text, before)
    return text


def _spellings_of(secrets: Iterable[str]) -> tuple[str, ...]:
    """Return each secret as it is, and JSON-escaped once and twice, as a tool call's arguments may hold it."""
    spellings = dict.fromkeys(secrets)
    for _ in range(2):
        escaped = (json.dumps(text, ensure_ascii=only_ascii) for text in spellings for only_ascii in (False, True))
        spellings |= dict.fromkeys([text[1:-1] for text in escaped])
    return tuple(spellings)


def _pieces_of(secret: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each place where the text holds the secret, or enough of its start or its end."""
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
    """Return the length of the common prefix of two texts."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _starts(part: str, text: str) -> Iterator[int]:
    """Yield each index at which `part` occurs in the text, including overlapping occurrences."""
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)
