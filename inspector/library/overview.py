"""This module adds up many sessions: where the tokens and the money went, and which sessions are behind each figure."""

import heapq
import os
import time
from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.document.library import last_name, project_name, session_files
from inspector.formats.format import AgentSetting, Listing
from inspector.formats.registry import can_set_long_cache, format_named, settings_stamp
from inspector.library.collection import CollectedSession, Unreadable, figured
from inspector.library.figures import CALL, COMPANION, LONG_AGO, MISS_CAUSES, ROW, Figures
from inspector.library.unused import Offers
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.model.misses import MissCause
from inspector.model.session import Address
from inspector.storage import DEMO_FILES, resource
from inspector.text.misses import CAUSE_NAMES
from inspector.text.wording import OVERHEAD_NAME
from inspector.tokens.timing import Flags

PARTS = {
    "tools": "Tool calls and results",
    "conversation": "Conversation",
    "system": OVERHEAD_NAME,
    "subagents": "Subagents",
    "output": "The model's output",
    "cache_misses": "Cache misses",
    "compactions": "Compactions",
}
"""`PARTS` names the categories of spending.

All their costs add up to the total cost, and the tokens of the first four add up to the input tokens.
"""
UNDATED, UNNAMED_MODEL = "Undated", "Unnamed model"
_QUARTER_HOUR = 900
"""In every time zone, a day begins at a multiple of this many seconds."""
_CAUSES = 20
_MOST_FILES = 4000
"""When more files than this are tallied, the half with fewer tokens is dropped, to bound the memory used."""
_MOSTLY = 0.9
_MOST_RECENT_KEYS = 20_000


class Scope(NamedTuple):
    """A `Scope` filters the overview's calls by their age in days, their project and their agent.

    A project is given by the name of its folder or repository, or by its path, in any letter case.
    """

    days: int = 0
    project: str = ""
    agent: str = ""

    def takes(self, session: Figures | Listing) -> bool:
        names = ("", session.project, last_name(session.project), project_name(session.project))
        projects = [name.casefold() for name in names]
        agent = self.agent.casefold().replace("-", " ")
        return self.project.casefold() in projects and agent in ("", session.agent.casefold())

    @property
    def since(self) -> float:
        return time.time() - self.days * 86400 if self.days else 0.0


class ListedSession(NamedTuple):
    """A `ListedSession` is one of the overview's sessions, with the facts that lists and the threshold advice need."""

    item: CollectedSession
    agent: str
    project: str
    model: str
    window: int
    tokens: int | None
    peak: int
    own: float
    """`own` is the share of the session's input tokens that is in calls which no older file holds."""
    is_copy: bool = False
    """`is_copy` marks a saved copy in which the agent has made no call. It is listed, but not counted."""
    left_by_compactions: tuple[int, ...] = ()

    def settings_stamp(self) -> str:
        """Return a text that changes whenever the threshold that is set for this session may have."""
        return settings_stamp(self.agent, self.project)

    def listing(self) -> Listing:
        """Return the `Listing` that a list of sessions shows, for which the title is read from the file."""
        item, titled = self.item, self.item.titled()
        title = titled.title if titled else item.address.path.name
        # Prefer the size that the session browser shows, which for a saved copy is its size after the edit.
        facts = self.project, self.model, (titled and titled.tokens) or self.tokens, self.window
        return Listing(item.address, self.agent, item.modified, titled.size if titled else item.size, title, *facts)


@dataclass(slots=True)
class SpendingShare:
    """A `SpendingShare` is the tokens and cost spent on one thing, such as a tool or a day, and each session's part."""

    name: str
    project: str = ""
    tokens: float = 0.0
    cost: float = 0.0
    _by_session: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, session: int, tokens: float, cost: float, row: int = -1) -> None:
        if tokens or cost:
            self.tokens, self.cost = self.tokens + tokens, self.cost + cost
            self._by_session.extend((session, tokens, cost, row))

    def behind(self) -> list[tuple[int, float, float, int | None]]:
        """Return each contributing session's index in `Overview.sessions`, tokens, cost, and costliest row or None."""
        lines = np.array(self._by_session).reshape(-1, 4).tolist()
        return [(int(session), tokens, cost, None if row < 0 else int(row)) for session, tokens, cost, row in lines]


@dataclass(slots=True)
class Misses(SpendingShare):
    """`Misses` adds up the cache misses with one cause. Each session's row is the reply after its costliest miss."""

    count: int = 0


def together(name: str, shares: Iterable[SpendingShare]) -> SpendingShare:
    """Return the sum of these shares as one share, in which each session appears once."""
    whole, sums = SpendingShare(name), dict[int, tuple[float, float]]()
    for session, tokens, cost, _ in (each for share in shares for each in share.behind()):
        tokens_so_far, cost_so_far = sums.get(session, (0.0, 0.0))
        sums[session] = tokens_so_far + tokens, cost_so_far + cost
    for session, (tokens, cost) in sums.items():
        whole.add(session, tokens, cost)
    return whole


class CostCause(NamedTuple):
    """A `CostCause` is a single large expense: one row that was sent many times, or one call that missed the cache."""

    cost: float
    tokens: float
    session: int
    row: int
    kind: Kind | None
    """`kind` is the kind of the row, or None for a cache miss."""
    name: str
    size: int
    calls: int
    why: MissCause | None = None
    """`why` is the cause of the cache miss, or None for a row."""


@dataclass
class Adjustments:
    """`Adjustments` counts the cases in which our totals are not the plain sum of each reply's reported usage.

    Other tools' totals may differ from ours by these.
    """

    corrected_outputs: int = 0
    """`corrected_outputs` counts the calls whose output tokens were logged before the reply was complete."""
    added_output_tokens: int = 0
    corrected_inputs: int = 0
    summaries: int = 0
    summaries_cost: float = 0.0
    calls_aside: int = 0
    """`calls_aside` counts the calls that were paid for, but are no part of a conversation."""
    calls_in_totals: int = 0
    doubted_calls: int = 0
    guessed_prices: int = 0

    def add(self, calls: NDArray[Any]) -> None:
        self.corrected_outputs += int((calls["added_output"] > 0).sum())
        self.added_output_tokens += int(calls["added_output"].sum(dtype=np.float64))
        self.corrected_inputs += int(calls["input_corrected"].sum())
        self.summaries += int(calls["summaries"].sum())
        self.summaries_cost += float(calls["summary_cost"].sum(dtype=np.float64))
        self.calls_aside += int((calls["aside"] & ~calls["is_total"]).sum())
        self.calls_in_totals += int(calls["requests"][calls["is_total"]].sum())
        self.doubted_calls += int(calls["doubted"].sum())
        self.guessed_prices += int(calls["price_guessed"].sum())


@dataclass
class Overview:
    """An `Overview` is the spending of many sessions, in total and by category, project, tool, file, day and model."""

    sessions: list[ListedSession] = field(default_factory=list)
    """`sessions` is in the order of counting. `SpendingShare` and `CostCause` refer to a session by its index here."""
    unreadable: list[Unreadable] = field(default_factory=list)
    all_projects: set[str] = field(default_factory=set)
    all_agents: set[str] = field(default_factory=set)
    has_older: bool = False
    """`has_older` is True if there are files from before the chosen period, which were not read."""
    has_copies: bool = False
    calls: int = 0
    repeated_calls: int = 0
    unmeasured_calls: int = 0
    output_tokens: int = 0
    unpriced_tokens: int = 0
    adjustments: Adjustments = field(default_factory=Adjustments)
    total: SpendingShare = field(default_factory=lambda: SpendingShare("All"))
    parts: dict[str, SpendingShare] = field(
        default_factory=lambda: {key: SpendingShare(name) for key, name in PARTS.items()}
    )
    projects: dict[str, SpendingShare] = field(default_factory=dict)
    tools: dict[str, SpendingShare] = field(default_factory=dict)
    files: dict[tuple[str, str], SpendingShare] = field(default_factory=dict)
    misses: dict[MissCause, Misses] = field(default_factory=dict)
    """`misses` divides the part "cache_misses" by cause."""
    long_cache_savings: dict[str, SpendingShare] = field(default_factory=dict)
    """`long_cache_savings` gives, for each format, what a prompt cache of one hour would have saved.

    Such a cache costs more to write, so the saving can be negative. Only the projects in which the user's setting
    would take effect are counted.
    """
    _can_set_long_cache: Callable[[str, str], bool] = field(
        default_factory=lambda: cache(can_set_long_cache), compare=False
    )
    days: dict[str, SpendingShare] = field(default_factory=dict)
    """`days` is keyed by the local date, as in 2026-01-31, or by `UNDATED`."""
    models: dict[str, SpendingShare] = field(default_factory=dict)
    by_day_and_model: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """`by_day_and_model` maps a day and a model to the tokens sent and their cost."""
    offers: Offers = field(default_factory=Offers)
    _causes: list[CostCause] = field(default_factory=list)

    @property
    def newest_first(self) -> list[ListedSession]:
        return sorted(self.sessions, key=lambda entry: entry.item.modified)[::-1]

    @property
    def copies(self) -> int:
        return sum(entry.is_copy for entry in self.sessions)

    @property
    def priced(self) -> bool:
        """Return whether enough of the tokens have a known price to rank things by cost rather than by tokens."""
        return self.total.cost > 0 and self.unpriced_tokens <= (1 - _MOSTLY) * self.total.tokens

    def weight(self, tokens: float, cost: float) -> float:
        """Return an amount's share of the total: by cost if the overview is `priced`, and by tokens otherwise."""
        return cost / self.total.cost if self.priced else tokens / max(self.total.tokens, 1)

    def split(self) -> dict[str, SpendingShare]:
        """Return the categories of spending that add up to the total, without the empty ones.

        Without prices the last three of `PARTS` are left out, as they are a share of the cost but not of the input.
        """
        keys = list(PARTS) if self.priced else list(PARTS)[:-3]
        return {key: part for key in keys if self.weight((part := self.parts[key]).tokens, part.cost) > 0}

    def ranked(self, shares: Iterable[SpendingShare], most: int | None = None) -> list[SpendingShare]:
        weighed = (share for share in shares if self.weight(share.tokens, share.cost))
        return sorted(weighed, key=lambda share: -self.weight(share.tokens, share.cost))[:most]

    @property
    def causes(self) -> list[CostCause]:
        return sorted(self._causes, key=lambda cause: -self.weight(cause.tokens, cause.cost))[:_CAUSES]

    @property
    def misses_by_weight(self) -> list[Misses]:
        return sorted(self.misses.values(), key=lambda misses: -self.weight(misses.tokens, misses.cost))

    def settings_stamps(self) -> set[str]:
        """Return a value that changes whenever the threshold that is set for any of the sessions may have."""
        return {settings_stamp(*each) for each in {(entry.agent, entry.project) for entry in self.sessions}} - {""}

    def long_cache_remedies(self) -> list[tuple[AgentSetting, SpendingShare]]:
        """Return each agent's setting for a prompt cache of one hour, with its saving, if it would save money."""
        savings = ((name, share) for name, share in self.long_cache_savings.items() if share.cost > 0)
        return [(setting, share) for name, share in savings if (setting := format_named(name).long_cache)]

    def add(self, item: CollectedSession, figures: Figures, calls: NDArray[Any], new: Flags, recent: Flags) -> None:
        """Add one session to the totals.

        Only the calls that are both `new` (in no file counted so far) and `recent` (in the chosen period) count.
        """
        counts = calls["requests"] > 0
        session, chosen = len(self.sessions), counts & new & recent
        counted, is_copy = calls[chosen], figures.is_copy and not (counts & new).any()
        sizes = calls["input"] * ~calls["by_subagent"]
        own = sizes[new].sum() / sizes.sum() if sizes.any() else 1.0
        facts = figures.agent, figures.project, figures.model, figures.window, figures.tokens, figures.peak
        # With its format known, reading its title need not try every other format first.
        known = item._replace(file=item.file._replace(format=figures.format))
        self.sessions.append(ListedSession(known, *facts, float(own), is_copy, figures.left_by_compactions))
        self.calls += int(counted["requests"].sum())
        self.adjustments.add(counted)
        self.offers.add(session, figures, calls, chosen)
        self.repeated_calls += int((counts & recent & ~new & ~calls["by_subagent"]).sum())
        self.unmeasured_calls += int((counted["input"] == 0).sum())
        self.output_tokens += int(counted["output"].sum())
        self.unpriced_tokens += int(counted["input"][~counted["priced"]].sum())
        project = project_name(figures.project)
        for share in (self.total, self.projects.setdefault(project, SpendingShare(project or "No project"))):
            share.add(session, float(counted["input"].sum()), float(counted["cost"].sum()))
        self._add_days_and_models(session, counted)
        conversation = counted[~counted["by_subagent"]]
        self._add_misses(session, figures.format, conversation)
        self._add_parts(session, conversation, self._add_rows(session, figures, calls, chosen))
        if len(theirs := counted[counted["by_subagent"]]):
            row = int(np.bincount(theirs["row"] + 1, theirs["input"]).argmax()) - 1
            self.parts["subagents"].add(session, float(theirs["input"].sum()), float(theirs["cost"].sum()), row)

    def _add_days_and_models(self, session: int, calls: NDArray[Any]) -> None:
        quarters, quarter_of = np.unique(calls["time"] // _QUARTER_HOUR, return_inverse=True)
        days = np.array([_day(quarter * _QUARTER_HOUR) for quarter in quarters.tolist()], dtype=str)[quarter_of]
        days = np.where(calls["time"] > LONG_AGO, days, UNDATED)
        inputs, costs = calls["input"], calls["cost"]
        of_days = {day: days == day for day in set(days.tolist())}
        for day, chosen in of_days.items():
            share = self.days.get(day) or self.days.setdefault(day, SpendingShare(day))
            share.add(session, float(inputs @ chosen), float(costs @ chosen))
        for encoded in set(calls["model"].tolist()):
            model, of_model = encoded.decode(errors="ignore") or UNNAMED_MODEL, calls["model"] == encoded
            share = self.models.get(model) or self.models.setdefault(model, SpendingShare(model))
            share.add(session, float(inputs @ of_model), float(costs @ of_model))
            for day, of_day in of_days.items():
                tokens, cost = self.by_day_and_model.get((day, model), (0.0, 0.0))
                both = of_day & of_model
                self.by_day_and_model[day, model] = tokens + float(inputs @ both), cost + float(costs @ both)

    def _add_misses(self, session: int, format_name: str, calls: NDArray[Any]) -> None:
        saving = float(calls["long_cache_saving"].sum(dtype=np.float64))
        if saving and format_name and self._can_set_long_cache(format_name, self.sessions[session].project):
            share = self.long_cache_savings.setdefault(format_name, SpendingShare("A cache that lasts an hour"))
            share.add(session, 0, saving)
        missed = calls[calls["missed"] > 0]
        for number in set(missed["miss_cause"].tolist()):
            why = MISS_CAUSES[number]
            each = sorted(missed[missed["miss_cause"] == number][["missed_cost", "missed", "row"]].tolist())
            costs, sizes, rows = zip(*each, strict=True)
            misses = self.misses.setdefault(why, Misses(CAUSE_NAMES[why]))
            misses.add(session, sum(sizes), sum(costs), rows[-1])
            misses.count += len(each)
            self._causes += (
                CostCause(cost, size, session, row, None, "", int(size), 1, why) for cost, size, row in each
            )

    def _add_rows(self, session: int, figures: Figures, calls: NDArray[Any], counted: Flags) -> NDArray[np.float64]:
        """Add a session's rows to the tallies by tool and file, and return the tokens and cost of all its tool rows."""
        rows, project = np.frombuffer(figures.rows, ROW), project_name(figures.project)
        measured = counted & (calls["input"] > 0)
        running = np.cumsum(np.pad(np.array([measured, measured * calls["rate"]]), ((0, 0), (1, 0))), axis=1)
        tokens, costs = amounts = (running[:, rows["end"]] - running[:, rows["first"]]) * rows["tokens"]
        heaviest_last = np.argsort(tokens, kind="stable")
        for column in ("tool", "file"):
            sums = [np.bincount(rows[column], amount, len(figures.names)).tolist() for amount in amounts]
            heaviest = dict(zip(*(rows[key][heaviest_last].tolist() for key in (column, "row")), strict=True))
            for number in heaviest.keys() - {0}:
                name = figures.names[number]
                if column == "tool":
                    share = self.tools.get(name) or self.tools.setdefault(name, SpendingShare(name))
                else:
                    key = project, name
                    share = self.files.get(key) or self.files.setdefault(key, SpendingShare(name, project))
                share.add(session, sums[0][number], sums[1][number], heaviest[number])
        if len(self.files) > _MOST_FILES:
            self.files = dict(heapq.nlargest(_MOST_FILES // 2, self.files.items(), key=lambda pair: pair[1].tokens))
        for at in {*heaviest_last[-_CAUSES:].tolist(), *np.argsort(costs)[-_CAUSES:].tolist()}:
            row, kind, size, _, _, tool, file = rows[at].tolist()
            name, sent = f"{figures.names[tool]} {figures.names[file]}".strip(), float(tokens[at])
            self._causes.append(
                CostCause(float(costs[at]), sent, session, row, Kind(kind), name, size, int(sent // size))
            )
        of_tools: NDArray[np.float64] = amounts[:, np.isin(rows["kind"], (Kind.TOOL_CALL, Kind.TOOL_RESULT))].sum(1)
        return of_tools

    def _add_parts(self, session: int, calls: NDArray[Any], tools: NDArray[np.float64]) -> None:
        whole, system = (np.array([calls[key].sum(), calls[key] @ calls["rate"]]) for key in ("input", "system"))
        tools = np.minimum(tools, whole - system)
        for key, amounts in (("tools", tools), ("system", system), ("conversation", whole - system - tools)):
            self.parts[key].add(session, *amounts.tolist())
        for key, column in (("output", "output"), ("cache_misses", "missed"), ("compactions", "compacting")):
            row = int(calls["row"][calls[column].argmax()]) if len(calls) and key != "output" else -1
            self.parts[key].add(session, float(calls[column].sum()), float(calls[f"{column}_cost"].sum()), row)
        orders = (lambda cause: cause.cost, lambda cause: cause.tokens)
        kept = (cause for order in orders for cause in heapq.nlargest(_CAUSES, self._causes, key=order))
        self._causes = list(dict.fromkeys(cause for cause in kept if cause.tokens))


def _day(moment: float) -> str:
    with suppress(ValueError, OverflowError, OSError):
        return date.fromtimestamp(moment).isoformat()
    return UNDATED


def overview_of(
    items: Sequence[CollectedSession],
    scope: Scope,
    progress: Progress = no_progress,
    on_added: Callable[[Overview], object] = lambda so_far: None,
) -> Overview:
    """Add up the sessions in `items`, which come newest first. `on_added` is called after each one that counts.

    A call that several files hold counts where it was made, or else in the oldest file.
    """
    seen, since, demo_keys = _Seen(), scope.since, cache(_demo_keys)
    overview = Overview(has_older=any(item.last_active < since for item in items))
    for item, figures, subagents in _originals_first(_families(items, since, overview.unreadable, progress)):
        parts = [np.frombuffer(figures.calls, CALL), *subagents]
        calls, new = np.concatenate(parts), np.concatenate([seen.take(part["keys"]) for part in parts])
        if figures.is_copy and new.any():
            # No file is the original of a copy of a demo, but nobody paid for its calls.
            new &= ~np.isin(calls["keys"], demo_keys()).any(axis=1)
        calls["by_subagent"][len(parts[0]) :] = True
        calls["time"][calls["time"] <= 0] = item.modified
        recent = calls["time"] >= since
        overview.all_projects.add(project_name(figures.project))
        overview.all_agents.add(figures.agent)
        overview.offers.add_uses(figures)
        overview.has_copies |= figures.is_copy
        # A copy may be new although none of its calls is.
        if scope.takes(figures) and (recent.any() or not len(calls) or figures.is_copy):
            overview.add(item, figures, calls, new, recent)
            on_added(overview)
    return overview


def _demo_keys() -> NDArray[np.uint64]:
    files = session_files([resource(name) for name in DEMO_FILES], usual=False)
    demos = (figures for _, figures in figures_of([*map(CollectedSession, files)], no_progress))
    calls = b"".join(figures.calls for figures in demos if not isinstance(figures, Unreadable))
    return np.frombuffer(calls, CALL)["keys"].ravel()


class _SessionFamily(NamedTuple):
    """A `_SessionFamily` is a session's figures together with the calls of its subagents."""

    item: CollectedSession
    figures: Figures
    subagents: list[NDArray[Any]]
    """`subagents` has an array of `CALL` for each subagent."""


def _families(
    items: Sequence[CollectedSession], since: float, unreadable: list[Unreadable], progress: Progress
) -> Iterator[_SessionFamily]:
    """Yield the sessions that were active in the period, with their subagents, oldest first.

    A session that cannot be read is added to `unreadable`.
    """
    chosen = [item for item in reversed(items) if item.last_active >= since]
    known = {member.file.path for item in items for member in (item, *item.subagents)}
    members = [member for item in chosen for member in (item, *item.subagents)]

    def readable(
        results: Iterable[tuple[CollectedSession, Figures | Unreadable]],
    ) -> Iterator[tuple[CollectedSession, Figures]]:
        for item, figures in results:
            if isinstance(figures, Unreadable):
                unreadable.append(figures)
            elif figures != COMPANION:
                yield item, figures

    with closing(figures_of(members, progress)) as results:
        for item in chosen:
            found = list(readable(islice(results, 1 + len(item.subagents))))
            # An agent may list its subagents as sessions. Where only their parent was asked for, they count with it.
            for _, figures in found:
                others = [path for path in _started(figures) if path not in known]
                known.update(others)
                if files := session_files(others, usual=False) if others else ():
                    found += readable(figures_of([*map(CollectedSession, files)], lambda _: progress(1.0)))
            if found:
                yield _family(found)


def _family(members: list[tuple[CollectedSession, Figures]]) -> _SessionFamily:
    """Combine a session, which is the first of `members`, with its subagents.

    If the session's own file could not be read, its first subagent stands in for it.
    """
    (item, figures), *subagents = members
    rows, theirs = _started(figures), [np.frombuffer(calls, CALL) for calls in figures.subagents]
    for subagent, own in subagents:
        figures.used |= own.used
        for calls in (own.calls, *own.subagents):
            theirs.append(np.frombuffer(calls, CALL).copy())
            theirs[-1]["row"] = rows.get(subagent.file.path, -1)
    return _SessionFamily(item, figures, theirs)


def _started(figures: Figures) -> dict[Path, int]:
    return {Path(os.fsdecode(path)): row for path, row in figures.started}


def _originals_first(families: Iterable[_SessionFamily]) -> Iterator[_SessionFamily]:
    """Yield the sessions that inherit no calls, and then the copies, forks and spawned threads.

    An original that was continued is newer than its copy, but the calls that they share must count as its own.
    """
    heirs = []
    for family in families:
        if family.figures.inherits:
            heirs.append(family)
        else:
            yield family
    yield from heirs


def figures_of(
    items: Sequence[CollectedSession], progress: Progress
) -> Generator[tuple[CollectedSession, Figures | Unreadable], None, None]:
    return figured(items, Figures, _measure, progress)


def _measure(address: Address, progress: Progress) -> Figures:
    from inspector.library.measuring import measure  # A report from the cache needs none of what this imports.

    return measure(address, progress)


class _Seen:
    """`_Seen` is the set of the keys of all calls counted so far.

    Most are kept in a sorted array, at eight bytes each, as a Python set would take ten times that.
    """

    def __init__(self) -> None:
        self._sorted = np.zeros(1, dtype=np.uint64)
        self._recent: set[int] = set()

    def take(self, keys: NDArray[np.uint64]) -> Flags:
        """Return which of these calls have not been seen before, and remember them all."""
        flat = keys.ravel().tolist()
        known = self._sorted[np.searchsorted(self._sorted, keys, side="right") - 1] == keys
        known |= np.array([key in self._recent for key in flat], dtype=np.bool_).reshape(keys.shape)
        self._recent.update(flat)
        if len(self._recent) > _MOST_RECENT_KEYS:
            self._sorted = np.append(self._sorted, np.fromiter(self._recent, np.uint64))
            self._sorted.sort(kind="stable")
            self._recent = set()
        new: Flags = ~(known[:, 0] | known[:, 1])
        return new
