"""Find the names in a text, which are its paths and code symbols, and remove the values from a text.

A stub or a summary may keep a name. A value, such as what follows `=`, is never a name, because it may be a secret.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import chain
from string import ascii_letters, digits

from inspector.text.hints import hinted_matches
from inspector.text.randomness import looks_random
from inspector.tools.escapes import unescaped

_LETTERS = r"\wÀ-ÖØ-öø-ɏЀ-ӿ"
"""These are the characters of a name. Scripts without spaces are left out, as their prose would run into a name."""
_PART = rf"[{_LETTERS}]{{1,120}}"
# A part of a path may be hidden, a package's scope, or a route's parameter, as in `.github`, `@types` and `[id]`.
_NEXT_PART = (
    rf"(?:/(?:\.\./)*[.@$+]?|[.-]|--(?=[\w-]{{1,120}}[/.]\w)|\\\.?){_PART}|/\[[\w.]{{1,60}}\]|/\(\w{{1,60}}\)(?=/)"
)
_ROOT = r"""[A-Za-z]:\\|(?<![^\s"'`(\[])(?:(?:~|\.\.(?:/\.\.)*)?/\.?|[.@])(?=[\w.-]{1,120}/[\w.])"""
# Most words are too short or too plain to be names, and looking ahead for that is far quicker than matching them.
_WORD = re.compile(
    rf"(?<![{_LETTERS}])(?=[{_LETTERS}./\\:~@()\[\]$+-]{{6}})(?![a-z]++(?![{_LETTERS}./\\:-]))"
    rf"(?:{_ROOT})?(?!\d){_PART}(?:{_NEXT_PART}){{0,30}}",
    re.ASCII,
)
# The ranges at the end are the bytes with which UTF-8 encodes `_LETTERS`.
_IN_A_WORD = f"{ascii_letters}{digits}_./\\:~@$+-".encode() + bytes(
    [*range(0x80, 0xC0), *range(0xC3, 0xCA), *range(0xD0, 0xD4)]
)
_OTHERS_TO_SPACES, _OTHERS_BUT_BRACKETS_TO_SPACES = (
    bytes(byte if byte in kept else ord(" ") for byte in range(256)) for kept in (_IN_A_WORD, _IN_A_WORD + b"()[]}*>%")
)
_BRACKET_IN_A_PATH = re.compile(r"/(?:\[|(?<=[)\]}*>%]/)\w)")
"""This matches a path in which a bracket matters.

In `app/[id]` the bracket is a part of the path, and in `$(pwd)/src` it shows that the path does not start at the root.
"""
_NAME_LIKE = re.compile(r"[_./\\]|[a-z][A-Z]")
_SYMBOL_LIKE = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]")
# A search prints the lines around a match as `api.py-328-text`.
_LINE_AFTER_A_FILE = re.compile(r"(\.[a-z]{1,5})-\d+-")
_LONG_WORD = re.compile(r"[\w+-]{8,}", re.ASCII)
_SHORTEST, _LONGEST = 6, 160
_MOST_RUNS = 100_000
_STARTS_AS_A_KEY = re.compile(r"[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ")
_QUOTED = r"""(?:"[^"\n]*"|'[^'\n]*')"""
# This matches a function call after `=`, as in `total = compute_total(basket)`, which is code and not a value.
_CALL = r" [&*!]?[A-Za-z_][\w.:]*+(?:\(.{0,200}[(){},;]|\(|\{)\r?$"
_ASSIGNED = re.compile(rf"=(?!{_CALL})[ \t]*+(?:{_QUOTED}\S*|[^\s=]\S*)", re.MULTILINE)
_SECRET_WORDS = r"pass(?:word|wd|phrase)?|pwd|secret|token|key|auth(?:orization)?|credential|cookie"
_SECRET_STEMS = ("pass", "pwd", "secret", "token", "key", "auth", "credential", "cookie")
_HINTS_OF_A_SECRET = (*_SECRET_STEMS, *(f"-{stem}" for stem in _SECRET_STEMS), "bearer", "://")
"""Whatever `_LABELLED_AS_SECRET` matches starts with one of these."""
_LABELLED_AS_SECRET = re.compile(
    # This matches `api_key: …`, `"password": "…"`, `'secret' => …` and `<token>…`, but not `"tokens": 12,`.
    rf"""(?P<label>(?:{_SECRET_WORDS})(?!\w{{0,20}}(?:Error|Exception))"""
    rf"""(?:\w{{0,20}}|-\w{{1,20}}))["'`*]{{0,2}}(?:[ \t]*(?::=?|=>?)|>)[ \t]*+"""
    rf"(?!\d+[,}}])(?:{_QUOTED}\S*|[^\n]{{1,80}}\S*)"
    # This matches `--password …`, "the token is …" and `Bearer …`.
    rf"|(?:-(?:{_SECRET_WORDS})|\b(?:{_SECRET_WORDS}) is:?|\bbearer)[ \t]+(?:{_QUOTED}|\S+)"
    # This matches the credentials in `postgres://user:…@host`.
    r"|://[^\s/]{1,200}@",
    re.IGNORECASE,
)
_SETTING = re.compile(
    rf"(?:(?P<label>(?:{_SECRET_WORDS})s?(?:[_-]\w{{1,20}})?=|--[\w-]{{0,20}}(?:password|token|secret|key) (?!-)"
    rf"""|bearer |(?:password|secret|token|api.?key)"?: ?)|=)(?P<value>{_QUOTED}|[^\s"'=;&]+)""",
    re.IGNORECASE,
)
_USER_IN_ADDRESS = re.compile(r"://[^\s/:]{1,100}:[^\s/]{1,200}@")
_SHORTEST_KEY = 12


def names_in(text: str) -> Counter[str]:
    """Return how often each path or symbol occurs in the text, in order of first appearance."""
    return Counter(filter(is_name, _words_in(without_values(_plain(text)))))


def possible_names_in(text: str) -> set[str]:
    """Return every word of the text that may be a path or a symbol, to compare it with other texts.

    This is far quicker than `names_in`, as it leaves values and random-looking words in. So these may be secrets, and
    must never be shown or saved.
    """
    return set(_words_in(_plain(text)))


def _plain(text: str) -> str:
    return _LINE_AFTER_A_FILE.sub(r"\1 ", unescaped(text))


def _words_in(text: str) -> Iterator[str]:
    """Yield the words that may be names, by splitting the text into runs of the characters that a name can hold."""
    table = _OTHERS_BUT_BRACKETS_TO_SPACES if _BRACKET_IN_A_PATH.search(text) else _OTHERS_TO_SPACES
    runs = text.encode("utf-8", "replace").translate(table).split()
    return chain.from_iterable(filter(None, map(_WORDS_BY_RUN.__getitem__, runs)))


class _WordsByRun(dict[bytes, tuple[str, ...]]):
    """`_WordsByRun` remembers the possible names in each run, as most runs recur. It is quicker than `lru_cache`."""

    def __missing__(self, run: bytes) -> tuple[str, ...]:
        if len(self) >= _MOST_RUNS:
            self.clear()
        words = self[run] = tuple(_WORD.findall(run.decode(errors="ignore"))) if len(run) >= _SHORTEST else ()
        return words


_WORDS_BY_RUN = _WordsByRun()


def symbols_in(text: str) -> list[str]:
    """Return each distinct code symbol in the text. A member comes with its owner, as in `self.base_price`."""
    names = (name for name in names_in(text) if not set(name) & set("/\\-"))
    return [name for name in names if _SYMBOL_LIKE.search(name.rpartition(".")[2])]


@lru_cache(maxsize=1 << 16)
def is_name(word: str) -> bool:
    """Return whether a word has the shape of a path or a symbol, and not that of a key, a hash or a password."""
    if not (_SHORTEST <= len(word) <= _LONGEST and _NAME_LIKE.search(word)):
        return False
    return not _is_opaque(word)


def quotable(line: str, programs: Collection[str] = ()) -> str:
    """Return the line as a stub or a note may quote it, with an ellipsis for each value and each random-looking word.

    The names of these `programs` stay, however they look, and so does any path that a stub could keep as a name.
    """
    line = without_values(line, shows_gaps=True)
    paths = " ".join(word for word in _WORD.findall(line) if "/" in word and is_name(word))
    plain = {*programs, *_LONG_WORD.findall(paths)}
    return _LONG_WORD.sub(lambda word: "…" if word[0] not in plain and _is_opaque(word[0]) else word[0], line)


def _is_opaque(word: str) -> bool:
    return bool(_STARTS_AS_A_KEY.match(word)) or looks_random(word)


def without_values(text: str, shows_gaps: bool = False) -> str:
    """Return the text without what follows `=` or a label such as "password:", and without the credentials in URLs.

    With `shows_gaps`, an ellipsis marks each removal.
    """
    parts, end = list[str](), 0
    for found in hinted_matches(text, (_LABELLED_AS_SECRET, _HINTS_OF_A_SECRET))[0]:
        parts += text[end : found.start()], found["label"] or "", " … " if shows_gaps else " "
        end = found.end()
    return _ASSIGNED.sub("=…" if shows_gaps else " ", "".join([*parts, text[end:]]))


def without_secrets(text: str) -> str:
    """Return the text with an ellipsis for each value that is labelled as a secret or looks like one. Other values
    stay.
    """

    def masked(setting: re.Match[str]) -> str:
        value = setting["value"].strip("'\"")
        is_drawn = len(value) >= _SHORTEST_KEY and not value.startswith(("/", ".", "~")) and looks_random(value)
        is_secret = setting["label"] or is_drawn or _STARTS_AS_A_KEY.match(value)
        return setting[0] if value.startswith("$") or not is_secret else setting[0].removesuffix(setting["value"]) + "…"

    return _USER_IN_ADDRESS.sub("://…@", _SETTING.sub(masked, text))
