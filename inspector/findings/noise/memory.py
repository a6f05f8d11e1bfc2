"""This module recognises small talk about memory: asking what the assistant remembers of the user, or its denial.

The thing asked about pulls such a clause's vector away from every prototype, so these clauses are parsed instead. Each
word must play a known role: in the frame ("do you remember"), or in an object from the user's own life ("what music I
like"). One unknown word may name the work, and then the clause is no noise. Nor is it noise if it states a fact, or
asks for something to be kept.
"""

import json
from collections import defaultdict
from enum import StrEnum, auto
from functools import cache
from itertools import pairwise

from inspector.findings.noise.words import Phrase, split, tokens
from inspector.storage import resource

QUESTION, DENIAL = "Do you remember me", "I don't remember that"
"""A recognised question about memory, or a denial, is scored as if it were one of these two examples of noise."""


class WordRole(StrEnum):
    """A `WordRole` is the part that a word can play in small talk such as "Do you remember what music I like?".

    `resources/noise/memory.json` lists the words of each role.
    """

    ASKS = auto()
    DENIES = auto()
    REMEMBERS = auto()
    KNOWS = auto()
    HOLDS = auto()
    """A word in this role says that records of the user are held, or were looked for."""
    RECORDS = auto()
    TOLD = auto()
    """A word in this role looks back on what the user has told, and so makes a clause one about memory by itself."""
    TALK = auto()
    ME = auto()
    YOU = auto()
    WE = auto()
    OWNER = auto()
    WHICH = auto()
    TOPIC = auto()
    """A word in this role is a noun from a person's own life, such as "birthday"."""
    TASTE = auto()
    """A word in this role is a noun that is personal only as something that a person likes, lives in or does."""
    THING = auto()
    """A word in this role is a placeholder noun, such as "thing", that names no topic of its own."""
    LIVES = auto()
    """A word in this role is a verb about a person's life or tastes, such as "like"."""
    IS = auto()
    OF = auto()
    """A word in this role is a Chinese particle, such as 的, that turns the clause before it into a noun."""
    LIGHT = auto()
    """A word in this role is a filler, which is ignored when a clause is parsed."""


Word = frozenset[WordRole]
_INFLECTED = {WordRole.TOPIC, WordRole.TASTE, WordRole.LIVES, WordRole.THING}


@cache
def _vocabulary() -> dict[Phrase, Word]:
    """Load the map from each known phrase to the roles that it can play.

    Each key of the file names one role or several. An English noun or verb is also known with an -s.
    """
    roles: dict[Phrase, set[WordRole]] = defaultdict(set)
    for names, phrases in json.loads(resource("noise/memory.json").read_bytes()).items():
        played = set(map(WordRole, names.split()))
        for phrase in phrases.split("|"):
            is_inflected = phrase.isascii() and played <= _INFLECTED
            for form in (phrase, f"{phrase}s", f"{phrase.removesuffix('y')}ies") if is_inflected else (phrase,):
                roles[tokens(form)] |= played
    return {phrase: frozenset(played) for phrase, played in roles.items()}


def prototype_of(clause: str, has_question_mark: bool) -> str | None:
    """Return `QUESTION` if a clause asks what the assistant remembers of the user, `DENIAL` for a denial, or None."""
    vocabulary = _vocabulary()
    phrases = list(split(tokens(clause), vocabulary))
    if not all(phrase in vocabulary for phrase in phrases):
        return None
    words = [vocabulary[phrase] for phrase in phrases if vocabulary[phrase] != {WordRole.LIGHT}]
    roles = frozenset[WordRole]().union(*words)
    if not _is_about_memory(roles) or not _has_personal_object(words, roles) or _states_a_fact(words):
        return None
    if WordRole.DENIES in roles:
        # Someone who cannot remember a thing of their own is asking for help.
        return DENIAL if WordRole.ME not in roles and not roles.isdisjoint({WordRole.YOU, WordRole.TALK}) else None
    is_asked = has_question_mark or WordRole.ASKS in roles
    return QUESTION if is_asked and not roles.isdisjoint({WordRole.ME, WordRole.TALK}) else None


def _is_about_memory(roles: Word) -> bool:
    if WordRole.REMEMBERS in roles or WordRole.TOLD in roles or roles >= {WordRole.HOLDS, WordRole.RECORDS}:
        return True
    # "Do you know what I said" and "I don't know what you are talking about" are about the matter in hand.
    return WordRole.KNOWS in roles and WordRole.TALK not in roles


def _has_personal_object(words: list[Word], roles: Word) -> bool:
    """Return whether a clause about memory concerns the user's own life rather than the work.

    Known words can still ask about the work, as in "my records", "where we were" or "the colours we discussed".
    """
    neighbours = list(pairwise(words))
    if any(WordRole.OWNER in word and following == {WordRole.RECORDS} for word, following in neighbours):
        return False
    if WordRole.WE in roles and WordRole.TALK not in roles:
        return False
    if WordRole.LIVES in roles:
        return True
    if WordRole.TOPIC in roles:
        # Chinese can leave the possessive out, and "how old" needs none.
        is_theirs = any(
            word in ({WordRole.ME}, {WordRole.YOU}) and WordRole.TOPIC in following for word, following in neighbours
        )
        return WordRole.OWNER in roles or is_theirs or any(word >= {WordRole.WHICH, WordRole.TOPIC} for word in words)
    return WordRole.TASTE not in roles and (
        WordRole.TALK in roles or roles.isdisjoint({WordRole.IS, WordRole.THING, WordRole.OWNER})
    )


def _states_a_fact(words: list[Word]) -> bool:
    """Return whether a clause about memory states a fact, which makes it worth keeping.

    "I like tea" states a fact, while "what I like", "the tea I like" and "我喜欢的茶" only name one.
    """
    verb = next((at for at, word in enumerate(words) if not word.isdisjoint({WordRole.LIVES, WordRole.IS})), None)
    if verb is None:
        return False
    # "What do you know about" asks nothing of the verb that follows.
    frame = max(
        (at for at, word in enumerate(words[:verb]) if not word.isdisjoint({WordRole.REMEMBERS, WordRole.KNOWS})),
        default=-1,
    )
    before, after = words[frame + 1 : verb], words[verb + 1 :]
    if any(WordRole.WHICH in word for word in words[frame + 1 :]) or (after and WordRole.OF in after[0]):
        return False
    return not any(
        not word.isdisjoint({WordRole.TOPIC, WordRole.TASTE, WordRole.THING})
        and not following.isdisjoint({WordRole.ME, WordRole.YOU})
        for word, following in pairwise(before)
    )
