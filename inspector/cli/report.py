"""The `report` command shows where tokens and money went over many sessions, and which threshold suits them."""

import argparse
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from inspector.cli.options import add_place_options, positive_count
from inspector.cli.printing import as_arguments, print_json, progress_line, say
from inspector.cli.report_suggestions import amounts_as_json, print_suggestions, suggestions_as_json
from inspector.document.library import age, last_call
from inspector.library.collection import items_in, named_places
from inspector.library.overview import UNDATED, ListedSession, Overview, Scope, SpendingShare, overview_of
from inspector.library.wording import caveats, miss_remedies, roughly, share_of, totals, what_it_was
from inspector.model.session import Address
from inspector.text.numbers import format_money
from inspector.text.wording import one_line

if TYPE_CHECKING:
    from inspector.library.advice import Advice

_SHOWN, _DAYS_SHOWN, _IN_JSON = 6, 14, 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_place_options(parser)
    parser.add_argument("--days", type=positive_count, default=0, metavar="N", help="only the last N days")
    parser.add_argument("--project", default="", metavar="NAME", help="only this project, by its folder")
    parser.add_argument("--agent", default="", metavar="NAME", help="only this agent, as the list of sessions names it")
    parser.add_argument("--threshold", action="store_true", help="replay the sessions, and recommend where to compact")


def run(options: argparse.Namespace) -> None:
    scope, advice = Scope(options.days, options.project, options.agent), None
    with progress_line("Reading") as progress:
        overview = overview_of(items_in(named_places(options.places)), scope, progress)
    if options.threshold:
        from inspector.library.replays import replays
        from inspector.library.thresholds import advise

        with progress_line("Replaying") as progress:
            advice = advise(replays(overview.sessions, progress))
    if options.json:
        print_json(_as_json(overview, advice))
        return
    if overview.sessions:
        _print(overview)
        print_suggestions(overview, advice)
        _print_advice(advice)
    else:
        say("No sessions found.")
    if overview.unreadable:
        say("\nCould not be read")
    for address, cause in overview.unreadable:
        say(f"  {as_arguments(address)}: {cause}")


def _print(overview: Overview) -> None:
    say("\n".join([totals(overview), *caveats(overview), "\nRecent"]))
    for listing in (entry.listing() for entry in overview.newest_first[:_SHOWN]):
        say(f"  {age(listing):>6}  {last_call(listing):<15}  {listing.agent:<12} {one_line(listing.title, 60)}")

    def line(tokens: float, cost: float, name: str) -> None:
        price = format_money(cost) if cost else ""
        say(f"  {share_of(overview.weight(tokens, cost)):>4} {price:>9} {roughly(tokens):>8}  {one_line(name, 90)}")

    for heading, shares in _groups(overview).items() if overview.total.tokens else ():
        say(f"\nBy {heading}")
        for share in overview.ranked(shares, _SHOWN):
            line(share.tokens, share.cost, share.name + (f" ({share.project})" if share.project else ""))
    if days := _days(overview)[-_DAYS_SHOWN:]:
        say("\nBy day" if len(days) == len(_days(overview)) else f"\nBy day, the newest {len(days)} with any call")
    for share in days:
        line(share.tokens, share.cost, share.name)
    if overview.misses:
        say("\nCache misses by cause")
    for misses in overview.misses_by_weight:
        line(misses.tokens, misses.cost, f"{misses.name} ({misses.count:,}×)")
    for remedy in miss_remedies(overview):
        say(f"  {remedy}")
    if overview.causes:
        say("\nLargest single causes")
    for cause in overview.causes[:_SHOWN]:
        line(cause.tokens, cause.cost, what_it_was(cause))
        say(f"{'':27}row {cause.row + 1} of {as_arguments(overview.sessions[cause.session].item.address)}")


def _print_advice(advice: "list[Advice] | None") -> None:
    say("\nAdd --threshold to learn where to compact." if advice is None else "\nWhere to compact")
    if advice == []:
        say("  Too few sessions. None is long enough for a threshold to matter.")
    for each in advice or ():
        say(f"  {each.subject}: {each.headline}. {each.reason}")
        if each.verdict == "change" and each.recommended and (setting := each.recommended.setting):
            say(f"    In {setting.where}:\n      {setting.text}\n    {setting.note}")
        if each.sessions:
            say(f"    {each.assumptions_sentence}")
        if each.change:
            say(f"    {each.change_sentence}")
        for session, reason in each.set_aside:
            say(f"    Set aside: {as_arguments(session.address)}. {reason}")


def _groups(overview: Overview) -> dict[str, Iterable[SpendingShare]]:
    groups = {"part": overview.split(), "model": overview.models, "project": overview.projects, "tool": overview.tools}
    return {**{name: shares.values() for name, shares in groups.items()}, "file": overview.files.values()}


def _days(overview: Overview) -> list[SpendingShare]:
    """Return the spending of each day that has any, oldest first. The undated calls come before all days."""
    days = (share for share in overview.days.values() if share.tokens or share.cost)
    return sorted(days, key=lambda share: (share.name != UNDATED, share.name))


def _as_json(overview: Overview, advice: "list[Advice] | None") -> dict[str, Any]:
    amounts = partial(amounts_as_json, overview)

    def spent(share: SpendingShare) -> dict[str, Any]:
        """Return the tokens and cost as JSON.

        A cost of 0 becomes null, as it means that the model has no known price.
        """
        return {"tokens": round(share.tokens), "cost": round(share.cost, 4) if share.cost else None}

    def shares(found: Iterable[SpendingShare], key: str = "") -> list[dict[str, Any]]:
        return [
            {"name": each.name, **({key: each.project} if key else {}), **amounts(each.tokens, each.cost)}
            for each in overview.ranked(found, _IN_JSON)
        ]

    return {
        "sessions": len(overview.sessions) - overview.copies,
        "copies": overview.copies,
        "calls": overview.calls,
        "input_tokens": round(overview.total.tokens),
        "output_tokens": overview.output_tokens,
        "cost": amounts(0, overview.total.cost)["cost"],
        "repeated_calls": overview.repeated_calls,
        "unmeasured_calls": overview.unmeasured_calls,
        "unpriced_tokens": overview.unpriced_tokens,
        "adjustments": {name: round(value, 4) for name, value in asdict(overview.adjustments).items()},
        "notes": caveats(overview),
        **suggestions_as_json(overview, advice),
        "recent": [_entry(entry) for entry in overview.newest_first[:_SHOWN]],
        "parts": {key: amounts(share.tokens, share.cost) for key, share in overview.parts.items()},
        "days": [{"name": day.name, **spent(day)} for day in _days(overview)],
        "models": [
            {"name": model.name, **spent(model)}
            for model in sorted(overview.models.values(), key=lambda model: (-model.cost, -model.tokens))
            if model.tokens or model.cost
        ],
        "cache_misses": [
            {"cause": why, "count": misses.count, **spent(misses)}
            for why, misses in sorted(overview.misses.items(), key=lambda pair: (-pair[1].cost, -pair[1].tokens))
        ],
        "long_cache": [
            {"agent": setting.agent, "where": setting.where, "text": setting.text, "saving": round(saving.cost, 4)}
            for setting, saving in overview.long_cache_remedies()
        ],
        "projects": shares(overview.projects.values()),
        "tools": shares(overview.tools.values()),
        "files": shares(overview.files.values(), "project"),
        "causes": [
            {"what": what_it_was(cause), **_address(overview.sessions[cause.session].item.address)}
            | {"row": cause.row + 1, **amounts(cause.tokens, cause.cost)}
            for cause in overview.causes
        ],
        "thresholds": None if advice is None else [_advice(each) for each in advice],
        "unreadable": [{**_address(address), "cause": cause} for address, cause in overview.unreadable],
    }


def _address(address: Address) -> dict[str, Any]:
    return {"path": str(address.path), "session": address.session}


def _entry(entry: ListedSession) -> dict[str, Any]:
    facts = {"agent": entry.agent, "title": entry.listing().title, "recorded_tokens": entry.tokens}
    return {**_address(entry.item.address), **facts, "window": entry.window}


def _advice(advice: "Advice") -> dict[str, Any]:
    now, best = advice.present, advice.recommended if advice.verdict == "change" else None
    return {
        "agent": advice.agent,
        "window": advice.window,
        "windows": advice.windows,
        "sessions": len(advice.sessions),
        "verdict": advice.verdict,
        "thin": advice.thin,
        "message": f"{advice.headline}. {advice.reason}",
        "habit_tokens": now and now.tokens,
        "habit_source": now and advice.source,
        "settings_file": advice.settings_file or None,
        "recommended_tokens": best and best.tokens,
        "gain": best and best.saving._asdict(),
        "loss": best and now and {"now": now.loss.expected, "recommended": best.loss.expected},
        "compactions": best
        and now
        and {"now": round(now.compactions.expected), "recommended": round(best.compactions.expected)},
        "agent_setting": best and best.setting and best.setting._asdict(),
        "priced": advice.priced,
        "curve": [
            {
                "tokens": each.tokens,
                "cost": round(each.cost.expected, 4),
                "loss": round(each.loss.expected, 4),
                "compactions": round(each.compactions.expected),
                "ruled_out": each.ruled_out or None,
            }
            for each in advice.candidates
        ],
        "set_aside": [{**_address(session.address), "reason": reason} for session, reason in advice.set_aside],
        "change": advice.change and {side: period._asdict() for side, period in advice.change._asdict().items()},
    }
