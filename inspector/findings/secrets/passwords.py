"""This module finds passwords that a person chose, such as `letmein`, by the name or the words that announce them.

Such a password does not look random, and code and prose put ordinary words in the same places, as in
`password: string` and "the password is wrong". A false alarm is costly, because the word is then masked everywhere.
A short password or a common word is therefore *weak*: it needs a plainer label, and is masked only after a label.
"""

import re
from collections.abc import Iterator

from inspector.model.masking import Masks, weak_password
from inspector.text.hints import hinted_matches

_SHORTEST, _SHORTEST_SAID = 6, 3
_NEARBY_LINES, _NEARBY_WIDTH = 20, 300
"""So much of the text around a line is searched for other uses of its value."""
_HINTS = (
    *("passw", "passphrase", "sshpass", "_secret", "secret_key", "secret="),
    *(f"{sign}{word}" for sign in "_.-" for word in ("pass", "pwd")),
)
_IN_A_URL = re.compile(r"""://(?P<user>[\w.%+-]{0,60}):(?P<value>[^\s"'`\\/@:(){}\[\]<>,]{1,100})@[\w\[$]""")
PASSWORD_HINT = re.compile("|".join([*map(re.escape, _HINTS), _IN_A_URL.pattern]), re.IGNORECASE), (*_HINTS, "://")
"""Every line that announces a password has a match of this search."""
_KEY = r"(?:pass(?:word|wd|phrase)|[_.-](?:pass|pwd)|[a-z]_secret|secret_key)"
_VARIABLE = r"(?-i:(?:PASS(?:WORD|WD|PHRASE)|_PASS|_PWD|SECRET(?:_KEY)?)=)"
_QUOTED = r"""\\?(?P<quote>["'`])(?P<value>[^"'`\\\n]{1,100})\\?(?P=quote)(?![\w$])"""
_WORD = r"""[^\s"'`\\(){}\[\]<>,;|=:]{1,100}"""
_INTRODUCTION = (
    r"(?:\bpass(?:word|phrase)(?: (?:for|of|to|on)(?: \S{1,60}){1,3}?)? (?:is|was)(?: now| still)?(?: set to)?:? "
    r"|\b(?:set|reset|changed?) (?:\S{1,60} ){1,2}pass(?:word|phrase) to )"
)
_IN_A_VARIABLE = [
    re.compile(form, re.IGNORECASE)
    for form in (
        _VARIABLE + _QUOTED,
        rf"""(?:{_VARIABLE}|--password=|sshpass -p ?|;password=)(?P<value>{_WORD})(?=\\?["'`]|\\n|[\s;]|$)""",
    )
]
_IN_QUOTES = re.compile(
    rf"""(?:{_KEY}(?:\\?["'])?[ \t]*+(?::=?|=>?)[ \t]*+|--password |sshpass -p |{_INTRODUCTION}){_QUOTED}""",
    re.IGNORECASE,
)
# A line of a settings file may follow a listing's line number, a search's file name, or the sign of a diff or a list.
_SETTING = re.compile(
    r"(?:\S{0,200}\d[:-]|[ \t]*+\d++[→\t|:]|\w{1,30}: )?[ \t+-]*+(?:export )?(?!self\.|this\.)"
    rf"[\w.-]{{0,60}}{_KEY}[ \t]*+[:=][ \t]*+(?P<value>{_WORD}(?: (?!#){_WORD}){{0,5}})(?:[ \t]++#.*|\s*)",
    re.IGNORECASE,
)
_SAID = re.compile(
    rf"{_INTRODUCTION}(?P<value>{_WORD}?(?: {_WORD}?){{0,3}}?)(?=[.?,;]?\s*$|[.?,;] | (?:and|but|so|if|for|on|-) )",
    re.IGNORECASE,
)
_AFTER_THE_WORD = re.compile(
    rf"(?:{_INTRODUCTION}|\bpassword:? )(?P<value>[a-z][a-z_-]{{3,40}}\d[\w!@#*-]{{0,40}})(?=[.?,;)]?(?:\s|$))",
    re.IGNORECASE,
)
"""A word that goes on with digits, such as `hunter2`, is no part of a sentence, wherever that ends."""
_PLACEHOLDER_WORDS = "Your|Example|Sample|Dummy|Fake|Mock|Replace|Placeholder|Redacted"
_NO_SECRET = re.compile(
    rf"(?<![a-z])(?:my)?(?:{_PLACEHOLDER_WORDS})|(?-i:{_PLACEHOLDER_WORDS})|example|token$|key$"
    r"|xxx|\*\*\*|\.\.\.|…|^[/~.%]|://|^(?-i:[A-Z]*_[A-Z_]+)$|^\w+(?:\.[a-z_]\w*)+$",
    re.IGNORECASE,
)
_STAND_IN = re.compile(r"(?<![a-z])(?:my)?(?:test|change)|(?-i:Test|Change)|secret$|password$", re.IGNORECASE)
"""A value such as `changeme` is meant as a placeholder, but people leave it in use as a password."""
_NO_VALUE = re.compile(r"^[-$#@&!*+?]|[{}<>•]|\$[A-Z(]|%[sdv(]|:$|^\w+(?:/[\w.-]+)+$", re.IGNORECASE)
"""This pattern matches a template, a flag or a path."""
_ABOUT_A_PASSWORD = re.compile(
    r"(?:password|passwd|passphrase|secret|wrong|invalid)(?![a-z]*\d)|(?:^|[^a-z]|my|db|new|old|user)(?:pass|pwd?)$",
    re.IGNORECASE,
)
_GRAMMAR = re.compile(
    r"\b(?:an?|the|th[ie]se?|that|its?|my|our|their|no|not|any|some|all|is|are|was|be|been|has|have|must|should|can"
    r"|cannot|will|may|do|does|if|or|and|but|as|at|by|in|of|on|to|for|from|with|too|very|only|also|just|still|now"
    r"|always|never|already|what|where|when|which|then|here|there|enter|sent|set|used)\b",
    re.IGNORECASE,
)
_USUAL_WORD = re.compile(
    # These words describe a password.
    r"(?:in|un)?(?:correct|secure|safe|known|set|changed|defined|available|necessary|used|hashed|encrypted)|empty"
    r"|blank|weak|strong|short|long|enough|bad|good|right|fine|valid|same|different|given|shown|hidden|present|absent"
    r"|missing|required|optional|mandatory|default|random|unique|public|private|plain|(?:plain|clear)?text|case"
    r"|(?:case-)?(?:in)?sensitive|below|above|(?:some|no|any)thing|none|null|nil|true|false|yes|no|on|off|ok|n/a|todo"
    r"|wrong|invalid|here|(?-i:Pass(?:word|phrase)|PASS(?:WORD|PHRASE)?)"
    # These are types, encodings, and words of a session file's own structure.
    r"|string|bytes|bytearray|number|integer|boolean|object|varchar|value|input|field|prompt|request|message|content"
    r"|0x..?|str|int|bool|any|char|unknown|undefined|(?:base|argon|pbkdf|sha|utf|u?int)-?\d[\w-]*",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(
    r"assistant|system|user(?:name)?|admin(?:istrator)?|root|guest|postgres(?:ql)?|mariadb|mongodb|rabbitmq|minioadmin"
    r"|keycloak|grafana|elastic|localhost|development|production",
    re.IGNORECASE,
)
"""This pattern matches the name of an account, or of a product whose published default password is its own name."""
_URL_PATTERN = re.compile(r"://(?:user(?:name)?|login)?:pass(?:word|wd)?@", re.IGNORECASE)
"""This is how a manual shows the form of a URL."""
_DESCRIBES = re.compile(r"[a-z-]{2,}(?:ed|ing|ly|[ai]ble|tten|ive|ous)", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[a-z]+(?:_[a-z]+)+|_\w+|[A-Za-z][a-z]*(?:[A-Z][a-z]+)+")


def chosen_passwords(text: str) -> Iterator[str]:
    """Yield each value that a text announces as a password, unless it is a placeholder, a description or code.

    A weak one is given in the form that `weak_password` returns.
    """
    starts = [match.start() for match in hinted_matches(text, PASSWORD_HINT)[0]]
    lines, at, counted_to, numbers = text.split("\n") if starts else [], 0, 0, []
    for start in starts:
        at, counted_to = at + text.count("\n", counted_to, start), start
        numbers.append(at)
    for at in dict.fromkeys(numbers):
        nearby = "\n".join(line[:_NEARBY_WIDTH] for line in lines[max(0, at - _NEARBY_LINES) : at + _NEARBY_LINES])
        for value in filter(_may_be_password, _announced_in(lines[at], nearby)):
            if _is_distinctive(value, nearby):
                yield value
            elif _is_one_word(value) and Masks((weak := weak_password(value),)).applied(lines[at]) != lines[at]:
                yield weak


def is_placeholder(value: str) -> bool:
    """Return whether a value only stands for a secret, as `your_api_key`, a path or a variable's name does."""
    return bool(_NO_SECRET.search(value) or _STAND_IN.search(value))


def _announced_in(line: str, nearby: str) -> Iterator[str]:
    """Yield the values that a line announces. Only a variable's value may read like a sentence."""
    yield from (variables := [match["value"] for form in _IN_A_VARIABLE for match in form.finditer(line)])
    yield from (match["value"] for match in _IN_A_URL.finditer(line) if not _URL_PATTERN.match(match[0]))
    values = [match["value"] for form in (_IN_QUOTES, _AFTER_THE_WORD) for match in form.finditer(line)]
    if not variables and (setting := _SETTING.fullmatch(line)) and not _is_code(setting["value"], nearby):
        values.append(setting["value"])
    said = (match["value"] for match in _SAID.finditer(line) if not _AFTER_THE_WORD.match(match[0]))
    values += [value for value in said if _is_no_prose(value)]
    yield from (value for value in values if not (" " in value and _GRAMMAR.search(value)))


def _is_code(value: str, nearby: str) -> bool:
    """Return whether an unquoted value is the name of a variable or a type, by its shape or by its use nearby."""
    name = re.escape(value)
    return bool(_IDENTIFIER.fullmatch(value) or re.search(rf"{name}(?: = |\.\w|[(\[)])|\({name},", nearby))


def _is_no_prose(said: str) -> bool:
    """Return whether the words after "the password is" can be a password, and do not just go on with the sentence."""
    if len(said) < _SHORTEST:
        return bool(_ACCOUNT.fullmatch(said) or (len(said) >= _SHORTEST_SAID and re.search(r"\d", said)))
    return not any(map(_DESCRIBES.fullmatch, said.split()))


def _may_be_password(value: str) -> bool:
    if value != value.strip() or _NO_SECRET.search(value) or _NO_VALUE.search(value):
        return False
    return not all(map(_USUAL_WORD.fullmatch, value.rstrip(".!?").split()))


def _is_one_word(value: str) -> bool:
    """Return whether a value is a single word that is neither one character nor the name of a variable."""
    return len(value) > 1 and value.isascii() and " " not in value and not _IDENTIFIER.fullmatch(value)


def _is_distinctive(value: str, nearby: str) -> bool:
    """Return whether a password can be masked wherever it occurs, because it is unlikely to mean anything else."""
    if len(value) < _SHORTEST or _STAND_IN.search(value) or _ABOUT_A_PASSWORD.search(value):
        return False
    if all(_USUAL_WORD.fullmatch(word) or _ACCOUNT.fullmatch(word) for word in value.rstrip(".!?").split()):
        return False
    # A password that is also the name of its user or its database must not take that name with it.
    as_a_name = rf"""(?:user|db|database|name)\\?["']?[ \t]*[:=][ \t]*\\?["']?{re.escape(value)}(?![\w-])"""
    return not re.search(rf"{as_a_name}|/{re.escape(value)}(?![\w-])", nearby, re.IGNORECASE)
