"""This module finds keys and passwords in a text, with the Kingfisher scanner's rules and a few patterns of our own.

Only Kingfisher's `Scanner` is used. Its `Validator` and `Revoker` send keys to their providers, and must never be
created.
"""

import re
import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from inspector.findings.secrets.passwords import PASSWORD_HINT, chosen_passwords, is_placeholder
from inspector.model.masking import REDACTED
from inspector.storage import cache_folder
from inspector.text.hints import hinted_matches
from inspector.text.randomness import looks_random

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# These are the logins of the agents themselves, and keys that the scanner only knows in their newest form.
_SHAPES = {
    "Claude login token": r"sk-ant-o[ar]t\d\d-[\w-]{40,}",
    "Anthropic API key": r"sk-ant-[a-z]{3,6}\d\d-[\w-]{40,}",
    "OpenAI or OpenRouter API key": r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{40,}",
    "API key": r"sk-[A-Za-z0-9]{32,}",
    "Google login token": r"ya29\.[\w.-]{40,}|1//0[\w-]{40,}",
    "Google API key": r"AIza[\w-]{35}",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}",
    "GitLab token": r"glpat-[\w-]{20,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
}
_SHAPE = re.compile("|".join(f"({shape})" for shape in _SHAPES.values()), re.ASCII)
_SHAPE_OPENINGS = ("sk-", "ya29.", "1//0", "aiza", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "glpat-", "hf_")
# This is a line of an `.env` file, or a variable that is set for a command. Code puts spaces or brackets there.
_ASSIGNMENT = re.compile(
    r"(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|SECRET|TOKEN|API_?KEY|(?:SECRET|PRIVATE|ACCESS)_KEY)="
    r"""(?:\\?["'])?(?P<value>[^\s"'`$\\(){}\[\]<>,;|&]{8,200})(?=\\?["']|\\n|[\s;]|$)"""
)
_VARIABLES = ("pass", "_pass", "secret", "token", "api", "private", "access")
"""Every match of `_ASSIGNMENT` starts with one of these."""
# A settings file, a header or a flag labels its value too. So does code, so here the value must also look random.
_LABELLED = re.compile(
    r"(?:(?:password|passwd|passphrase|secret|(?:api|secret|private|access)[_-]?key|(?:api|auth|access|refresh)[_-]?token)"
    r"""(?:\\?["'])?[ \t]*[:=][ \t]*|--password |sshpass -p ?|authorization(?:\\?["'])?: (?:\\?["'])?bearer """
    r"|(?:mysql|mariadb)\w* [^\n|;&]{0,200}?(?<= )(?-i:-p))"
    r"""(?:\\?["'])?(?P<value>[^\s"'`$\\(){}\[\]<>,;|&][^\s"'`\\(){}\[\]<>,;|]{7,199})(?=\\?["']|\\n|[\s,;`]|$)""",
    re.IGNORECASE,
)
_LABELS = ("pass", "secret", "api", "private", "access", "auth", "refresh", "--pass", "sshpass", "mysql", "mariadb")
"""Every match of `_LABELLED` starts with one of these."""
_ANNOUNCED = (_ASSIGNMENT, _VARIABLES), (_LABELLED, _LABELS), PASSWORD_HINT
"""These are the searches for a value that the words before it announce as a secret."""
_ONE_WORD = re.compile(r"(?i:[a-z]{1,11})|[A-Z_]+")
"""A value of this shape is left to `chosen_passwords`, as it is more often a word of the code than a key."""
# The scanner hides the parts of a credential that are no use alone. Some of those are secret all the same.
_SECRET_THOUGH_HIDDEN = re.compile(r"(?:secret(?:-access-key)?|passphrase|security-token)$")
_ONLY_WORDS = re.compile(r"[a-z_./-]+|[A-Z_]+")
_LINE_OF_A_KEY = re.compile(r"[A-Za-z0-9+/=]{20,}")
_STARTING = threading.Lock()


class Secret(NamedTuple):
    """A `Secret` is one key or password that was found. Its `repr` never shows the value."""

    kind: str
    """`kind` says what sort of secret it is, such as "GitLab token"."""
    parts: tuple[str, ...]
    """`parts` holds the texts to mask.

    A private key has one for each line, as a listing puts numbers between its lines.
    """

    def __repr__(self) -> str:
        return f"Secret({self.kind!r})"


def secrets_in(text: str) -> list[Secret]:
    """Return each distinct secret in a text. The first call on a computer takes some seconds to compile the rules."""
    return secrets_in_each([text])[0]


def secrets_in_each(texts: Sequence[str]) -> list[list[Secret]]:
    """Return `secrets_in` of each text. Our own patterns stay within a line, so they search all the texts at once."""
    joined, ends = _joined(texts)
    found: list[list[Secret]] = [[] for _ in texts]
    shapes, assigned, labelled, hints = hinted_matches(joined, (_SHAPE, _SHAPE_OPENINGS), *_ANNOUNCED)
    for at, secret in _known_shapes(shapes):
        found[bisect_right(ends, at)].append(secret)
    for secrets, text in zip(found, texts, strict=True):
        secrets += _scanned(text) if text else ()
    for at, value in _values(assigned):
        found[bisect_right(ends, at)].append(Secret("Password or key in a variable", (value,)))
    for at, value in _values(labelled):
        if looks_random(value):
            found[bisect_right(ends, at)].append(Secret("Password or key in a setting", (value,)))
    for number in {bisect_right(ends, hint.start()) for hint in hints}:
        found[number] += (Secret("Password", (value,)) for value in chosen_passwords(texts[number]))
    return [secrets and _distinct(secrets) for secrets in found]


def _distinct(secrets: Iterable[Secret]) -> list[Secret]:
    """Return the secrets less those that overlap an earlier one, or that are masked already."""
    found: list[Secret] = []
    for secret in secrets:
        is_new = not any(part in known or known in part for part in secret.parts for it in found for known in it.parts)
        if is_new and secret.parts and not any(REDACTED in part or part in REDACTED for part in secret.parts):
            found.append(secret)
    return found


def suspected_in_each(texts: Sequence[str]) -> list[set[str]]:
    """Return every value that each text labels as a key or a password, even one that reads like a variable's name.

    The values include false alarms, so they are for deciding what not to quote, and never for masking.
    """
    joined, ends = _joined(texts)
    found: list[set[str]] = [set() for _ in texts]
    assigned, labelled, hints = hinted_matches(joined, *_ANNOUNCED)
    for at, value in _values(assigned + labelled):
        found[bisect_right(ends, at)].add(value)
    for number in {bisect_right(ends, hint.start()) for hint in hints}:
        found[number].update(chosen_passwords(texts[number]))
    return found


def _joined(texts: Sequence[str]) -> tuple[str, list[int]]:
    """Return the texts as the lines of one, and the offset in it at which each ends."""
    return "\n".join(texts), list(accumulate(len(text) + 1 for text in texts))


def _known_shapes(matches: Iterable[re.Match[str]]) -> Iterator[tuple[int, Secret]]:
    """Yield the position and the secret of each match of `_SHAPE` that is a key."""
    kinds = list(_SHAPES)
    for match in matches:
        before = match.string[max(0, match.start() - 2) : match.start()]
        stands_alone = not before[-1:].isalnum() or before[:1] == "\\"
        if stands_alone and len(set(match[0])) > 12:
            yield match.start(), Secret(kinds[(match.lastindex or 1) - 1], (match[0],))


def _scanned(text: str) -> Iterator[Secret]:
    data = text.encode("utf-8", "replace").replace(b"\0", b" ")  # With zero bytes, the scanner would guess at UTF-16.
    with _STARTING:
        scanner = _scanner()
    for found in scanner.scan(data):
        name = re.sub(r"^.*?[./](?:secrets/)?|[.-]v?\d+$", "", found.rule_id)
        if (found.visible or _SECRET_THOUGH_HIDDEN.search(name)) and not _ONLY_WORDS.fullmatch(found.secret):
            encoded = data[found.location["start_offset"] : found.location["end_offset"]]
            value = encoded.decode("utf-8", "replace") if found.is_base64_encoded else found.secret
            parts = _LINE_OF_A_KEY.findall(value.replace("\\n", "\n")) if "-----" in value else [value]
            yield Secret(name.replace("-", " ").capitalize(), tuple(parts))


def _values(matches: Iterable[re.Match[str]]) -> Iterator[tuple[int, str]]:
    """Yield the position and the value of each match, unless that is a placeholder or a plain word."""
    for match in matches:
        if not is_placeholder(value := match["value"]) and not _ONE_WORD.fullmatch(value):
            yield match.start(), value


@cache
def _scanner() -> "Scanner":
    """Return the shared Kingfisher scanner. Compiling its rules releases the GIL, so the window stays responsive."""
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=cache_folder() / "secret-rules"))
