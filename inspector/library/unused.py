"""This module finds the skills and MCP servers that were offered to the model in many sessions, but never used."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.library.figures import Figures
from inspector.model.overhead import OverheadKind
from inspector.text.wording import plural
from inspector.tokens.timing import Flags


class _OfferKey(NamedTuple):
    format: str
    kind: OverheadKind
    name: str


@dataclass
class Offered:
    """An `Offered` is one skill or MCP server, with what its description cost in all the sessions that offered it."""

    format: str
    agent: str
    kind: OverheadKind
    name: str
    sessions: set[int] = field(default_factory=set)
    """`sessions` holds the indexes in `Overview.sessions` of the sessions that offered it."""
    by_label: dict[str, tuple[float, float]] = field(default_factory=dict)
    """`by_label` gives the tokens sent and their cost, by the label of the rows that held the description."""

    @property
    def tokens(self) -> float:
        return sum(tokens for tokens, _ in self.by_label.values())

    @property
    def cost(self) -> float:
        return sum(cost for _, cost in self.by_label.values())

    @property
    def description(self) -> str:
        kind = "skill" if self.kind is OverheadKind.SKILL else "MCP server"
        return f"{self.agent} · {kind} · {plural(len(self.sessions), 'session')}"


@dataclass
class Offers:
    """`Offers` gathers, session by session, which skills and MCP servers were offered and which were used."""

    _offered: dict[_OfferKey, Offered] = field(default_factory=dict)
    _used: set[_OfferKey] = field(default_factory=set)
    _newest: dict[tuple[str, str], tuple[float, set[_OfferKey]]] = field(default_factory=dict)
    """`_newest` gives, for each format and project, the time and the offers of the newest session that had any."""

    def add_uses(self, figures: Figures) -> None:
        """Record the skills and MCP servers that a session used.

        Turning one off affects every project, so a use counts even in a session that the overview's filters leave out.
        """
        self._used.update(_as_used(_OfferKey(figures.format, kind, name)) for kind, name in figures.used)

    def add(self, session: int, figures: Figures, calls: NDArray[Any], counted: Flags) -> None:
        """Add the tokens and cost of a session's offers, over the calls that `counted` marks.

        The offers are priced at the same rate as the rest of each call's input.
        """
        measured = counted & (calls["input"] > 0)
        if not figures.offers or not measured.any():
            return
        sent, paid = (np.append(0, np.cumsum(each)).tolist() for each in (measured, measured * calls["rate"]))
        keys = set()
        for kind, name, label, size, first, end in figures.offers:
            keys.add(key := _OfferKey(figures.format, kind, name))
            if sent[end] > sent[first]:
                offered = self._offered.setdefault(key, Offered(figures.format, figures.agent, kind, name))
                offered.sessions.add(session)
                tokens, cost = offered.by_label.get(label, (0.0, 0.0))
                tokens, cost = tokens + size * (sent[end] - sent[first]), cost + size * (paid[end] - paid[first])
                offered.by_label[label] = tokens, cost
        place, moment = (figures.format, figures.project), float(calls["time"][measured].max())
        if place not in self._newest or self._newest[place][0] <= moment:
            self._newest[place] = moment, keys

    def never_used(self) -> list[Offered]:
        """Return the skills and MCP servers that were offered but never used, costliest first.

        One is listed only if the newest session of some project still offers it, as otherwise it has been removed.
        """
        present = {key for _, keys in self._newest.values() for key in keys}
        unused = (each for key, each in self._offered.items() if key in present and _as_used(key) not in self._used)
        return sorted(unused, key=lambda each: (-each.cost, -each.tokens, each.name))


def _as_used(key: _OfferKey) -> _OfferKey:
    """Normalise the name of a skill or server, so that an offer and a use of it compare equal.

    A skill listed as `plugin:name` may be used by its name alone, and a tool's name may have `_` for `-`.
    """
    return key._replace(name=key.name.rpartition(":")[2].replace("-", "_").casefold())
