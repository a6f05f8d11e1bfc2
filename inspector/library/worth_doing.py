"""This module suggests changes to the agents' settings, ranked by what they would have saved in the user's sessions."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from inspector.formats.folders import Folders
from inspector.formats.registry import agent_named, format_named
from inspector.formats.remedies import Remedies, SettingRemedy
from inspector.library.overview import Overview, SpendingShare
from inspector.library.unused import Offered
from inspector.library.wording import roughly, share_of
from inspector.model.overhead import OverheadKind
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import plural

if TYPE_CHECKING:
    from inspector.library.advice import Advice

LEAST_SHARE = 0.02
FEWEST_SESSIONS = 5
"""Turning off an unused skill or server is suggested only if at least this many sessions offered it."""
_MOST_SAVINGS = 4
_WARNING_DAYS = 7
_DAY = 86400


class Suggestion(NamedTuple):
    """A `Suggestion` is one entry of the Worth doing list: a setting to change, and what that would have saved."""

    kind: Literal["expiry", "threshold", "long_cache", "unused"]
    headline: str
    detail: str
    remedy: SettingRemedy
    tokens: float = 0.0
    cost: float = 0.0
    """`tokens` and `cost` are what the change would have saved. The warning about deleted sessions saves nothing."""
    evidence: SpendingShare | None = None
    """For a longer prompt cache, `evidence` gives the saving in each session."""
    unused: tuple[Offered, ...] = ()
    files: tuple[Path, ...] = ()
    """For the warning about deletion, `files` lists the sessions that are about to be deleted, oldest first."""


def suggestions(overview: Overview, user: Folders) -> list[Suggestion]:
    """Return all the suggestions that need no replay, unranked. The agents' settings and folders are read for this."""
    found = list(_long_caches(overview))
    for name in sorted({entry.item.file.format or "" for entry in overview.sessions} - {""}):
        if remedies := format_named(name).remedies:
            found += [*_expiry(name, remedies, user), *_unused(name, remedies, overview)]
    return found


def threshold_suggestions(overview: Overview, advice: "Iterable[Advice]") -> list[Suggestion]:
    """Return a suggestion for each advice to change a threshold.

    Advice with thin evidence is left to the threshold screen, which can explain it. So is that for a user who has
    turned automatic compaction off.
    """
    found = []
    counted = {overview.sessions[at].item.address: (sent, paid) for at, sent, paid, _ in overview.total.behind()}
    for each in advice:
        now, best = each.present, each.recommended
        is_wanted = each.verdict == "change" and not each.thin and each.source != "off"
        if not (is_wanted and now and now.cost.expected and best and best.setting):
            continue
        # A replay covers whole sessions, of which the chosen period may hold only a part.
        held = sum(counted.get(session.address, (0.0, 0.0))[1 if each.priced else 0] for session in each.sessions)
        saved, setting = (1 - best.cost.expected / now.cost.expected) * min(held, now.cost.expected), best.setting
        headline = f"Have {each.agent} compact at {format_tokens(best.tokens)}, not {format_tokens(now.tokens)}"
        detail = f"{each.effect_of(best)} {each.evidence_sentence}"
        tokens, cost = (0.0, saved) if each.priced else (saved, 0.0)
        remedy = SettingRemedy(setting.where, setting.text, setting.note)
        found.append(Suggestion("threshold", headline, detail, remedy, tokens, cost))
    return found


def ranked(overview: Overview, found: Sequence[Suggestion]) -> list[Suggestion]:
    """Return the suggestions to show: any warning about deletion, and then the largest savings that are worthwhile.

    The warning comes first because a deletion cannot be undone.
    """
    savings = [each for each in found if overview.weight(each.tokens, each.cost) >= LEAST_SHARE]
    savings.sort(key=lambda each: -overview.weight(each.tokens, each.cost))
    return [*(each for each in found if each.kind == "expiry"), *savings[:_MOST_SAVINGS]]


def saving_of(overview: Overview, suggestion: Suggestion) -> tuple[str, str]:
    """Return a suggestion's saving as two texts: the amount, and its share of the total.

    Both are empty for a warning.
    """
    if not (weight := overview.weight(suggestion.tokens, suggestion.cost)):
        return "", ""
    return format_money(suggestion.cost) if overview.priced else roughly(suggestion.tokens), share_of(weight)


def _long_caches(overview: Overview) -> Iterator[Suggestion]:
    for setting, saving in overview.long_cache_remedies():
        headline = f"Have {setting.agent} keep its cache for an hour"
        detail = "Pauses outlasted the cache. The saving is what is left after the longer cache's dearer writes."
        remedy = SettingRemedy(setting.where, setting.text, setting.note)
        yield Suggestion("long_cache", headline, detail, remedy, cost=saving.cost, evidence=saving)


def _unused(format_name: str, remedies: Remedies, overview: Overview) -> Iterator[Suggestion]:
    """Yield a suggestion to turn off an agent's unused skills and MCP servers, if it has any.

    Only the text that the setting removes from the requests counts as saved.
    """
    chosen, tokens, cost = [], 0.0, 0.0
    for each in overview.offers.never_used():
        if each.format == format_name and len(each.sessions) >= FEWEST_SESSIONS:
            saved = [
                sent for label, sent in each.by_label.items() if remedies.can_turn_off(each.kind, each.name, label)
            ]
            if saved:
                chosen.append(each)
                tokens, cost = tokens + sum(sent[0] for sent in saved), cost + sum(sent[1] for sent in saved)
    if not chosen:
        return
    skills = sorted(each.name for each in chosen if each.kind is OverheadKind.SKILL)
    servers = sorted(each.name for each in chosen if each.kind is OverheadKind.MCP)
    counts = [plural(len(names), noun) for names, noun in ((skills, "skill"), (servers, "MCP server")) if names]
    sessions = len(set().union(*(each.sessions for each in chosen)))
    headline = f"Turn off {' and '.join(counts)} that {agent_named(format_name)} never used"
    detail = f"Judged on {plural(sessions, 'session')}. Each was offered to the model in at least {FEWEST_SESSIONS}."
    yield Suggestion("unused", headline, detail, remedies.turn_off(skills, servers), tokens, cost, unused=tuple(chosen))


def _expiry(format_name: str, remedies: Remedies, user: Folders) -> Iterator[Suggestion]:
    """Yield a warning if the agent is about to delete old sessions."""
    if not (expiry := remedies.expiry(user)):
        return
    days_left = {}
    for path in expiry.files:
        with suppress(OSError):
            days_left[path] = expiry.days - (time.time() - path.stat().st_mtime) / _DAY
    due = sorted((path for path, days in days_left.items() if days < _WARNING_DAYS), key=days_left.__getitem__)
    if due:
        soonest = days_left[due[0]]
        when = f"in {plural(int(soonest), 'day')}" if soonest >= 1 else "within a day"
        when = when if soonest > 0 else "when it next runs"
        headline = f"{agent_named(format_name)} is about to delete {plural(len(due), 'old session')}"
        detail = f"By default it deletes a session {expiry.days} days after its last use. The first can go {when}."
        yield Suggestion("expiry", headline, detail, expiry.remedy, files=tuple(due))
