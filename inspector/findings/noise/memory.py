"""Recognise a question about what the assistant remembers of the user, or its denial, whatever its object.

An object pulls such a clause away from every prototype, so these are parsed instead. Each word must play a known role:
in the frame ("do you remember"), or in an object from the user's own life ("what music I like"). One unknown word may
name the work, and then the clause is no noise. Nor is it noise if it states a fact, or asks for something to be kept.
"""

import json
from collections import defaultdict
from enum import StrEnum, auto
from functools import cache
from itertools import pairwise

from inspector.findings.noise.words import Phrase, split, tokens
from inspector.storage import resource

QUESTION, DENIAL = "Do you remember me", "I don't remember that"
"""These are the prototypes that such clauses stand for."""


class WordRole(StrEnum):
    ASKS = auto()
    DENIES = auto()
    REMEMBERS = auto()
    KNOWS = auto()
    HOLDS = auto()
    """The word says that records are held, or were looked for."""
    RECORDS = auto()
    TOLD = auto()
    """The word looks back on what the user has told, and so asks about memory by itself."""
    TALK = auto()
    ME = auto()
    YOU = auto()
    WE = auto()
    OWNER = auto()
    WHICH = auto()
    TOPIC = auto()
    """The word is a noun from a person's own life."""
    TASTE = auto()
    """The word is a noun that is personal only as something that a person likes, lives in or does."""
    THING = auto()
    """The word is a noun that names nothing in particular."""
    LIVES = auto()
    """The word is a verb of a person's life or tastes."""
    IS = auto()
    OF = auto()
    """The word makes a noun of the Chinese clause before it."""
    LIGHT = auto()


Word = frozenset[WordRole]
_INFLECTED = {WordRole.TOPIC, WordRole.TASTE, WordRole.LIVES, WordRole.THING}


@cache
def _vocabulary() -> dict[Phrase, Word]:
    """The file's keys name one role or several. An English noun or verb is also known with an -s."""
    roles: dict[Phrase, set[WordRole]] = defaultdict(set)
    for names, phrases in json.loads(resource("noise/memory.json").read_bytes()).items():
        played = set(map(WordRole, names.split()))
        for phrase in phrases.split("|"):
            is_inflected = phrase.isascii() and played <= _INFLECTED
            for form in (phrase, f"{phrase}s", f"{phrase.removesuffix('y')}ies") if is_inflected else (phrase,):
                roles[tokens(form)] |= played
    return {phrase: frozenset(played) for phrase, played in roles.items()}


def prototype_of(clause: str, has_question_mark: bool) -> str | None:
    """Give `QUESTION` or `DENIAL` for a clause of that kind, and None for any other."""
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
    """Known words can still ask about the work, as in "my records", "where we were" or "the colours we discussed"."""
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
    """The object "I like tea" is a fact, while "what I like", "the tea I like" and "我喜欢的茶" only name one."""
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
