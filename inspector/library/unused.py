"""The skills and MCP servers that sessions carried and never used."""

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
    """One skill or MCP server, over all the sessions that offered it to the model."""

    format: str
    agent: str
    kind: OverheadKind
    name: str
    sessions: set[int] = field(default_factory=set)
    """Their numbers in `Overview.sessions`."""
    by_label: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The tokens sent and their cost, by the label of the rows that held its text."""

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
    """Gathers what was offered and what was used, session by session."""

    _offered: dict[_OfferKey, Offered] = field(default_factory=dict)
    _used: set[_OfferKey] = field(default_factory=set)
    _newest: dict[tuple[str, str], tuple[float, set[_OfferKey]]] = field(default_factory=dict)
    """For each format and project, when a session last offered anything, and what."""

    def add_uses(self, figures: Figures) -> None:
        """A setting holds for every project, so a use counts also in a session that the scope leaves out."""
        self._used.update(_as_used(_OfferKey(figures.format, kind, name)) for kind, name in figures.used)

    def add(self, session: int, figures: Figures, calls: NDArray[Any], counted: Flags) -> None:
        """`counted` marks the calls that count here. The offers are priced as the rest of each call's input is."""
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
        """The heaviest come first. One that no project's newest session offers is gone already, and is left out."""
        present = {key for _, keys in self._newest.values() for key in keys}
        unused = (each for key, each in self._offered.items() if key in present and _as_used(key) not in self._used)
        return sorted(unused, key=lambda each: (-each.cost, -each.tokens, each.name))


def _as_used(key: _OfferKey) -> _OfferKey:
    """A skill listed as `plugin:name` may be used by its name alone. A tool's name may have `_` for `-`."""
    return key._replace(name=key.name.rpartition(":")[2].replace("-", "_").casefold())
