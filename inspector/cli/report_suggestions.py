"""This module prints the sections "Never used" and "Worth doing" of the `report` command."""

from typing import TYPE_CHECKING, Any

from inspector.cli.printing import say
from inspector.formats.folders import Folders
from inspector.library.overview import Overview
from inspector.library.wording import roughly
from inspector.library.worth_doing import Suggestion, ranked, saving_of, suggestions, threshold_suggestions
from inspector.text.numbers import format_money
from inspector.text.wording import one_line

if TYPE_CHECKING:
    from inspector.library.advice import Advice

_SHOWN = 6


def print_suggestions(overview: Overview, advice: "list[Advice] | None") -> None:
    if unused := overview.offers.never_used():
        say("\nNever used" + (f" (the heaviest {_SHOWN} of {len(unused):,})" if len(unused) > _SHOWN else ""))
    for offered in unused[:_SHOWN]:
        cost = format_money(offered.cost) if overview.priced else ""
        say(f"  {roughly(offered.tokens):>8} {cost:>8}  {one_line(offered.name, 50)} ({offered.description})")
    if found := _ranked(overview, advice):
        say("\nWorth doing")
    for each in found:
        saved, share = saving_of(overview, each)
        say(f"  {each.headline}" + (f": {saved} less, {share} of all" if saved else ""))
        say(f"    {each.detail}\n    In {each.remedy.where}: {' '.join(each.remedy.text.split())}")


def amounts_as_json(overview: Overview, tokens: float, cost: float) -> dict[str, Any]:
    """Return tokens and their cost as JSON. The cost is null if no call in the overview has a known price."""
    return {"tokens": round(tokens), "cost": round(cost, 4) if overview.total.cost else None}


def suggestions_as_json(overview: Overview, advice: "list[Advice] | None") -> dict[str, Any]:
    return {
        "never_used": [
            {"agent": each.agent, "kind": each.kind.value, "name": each.name, "sessions": len(each.sessions)}
            | amounts_as_json(overview, each.tokens, each.cost)
            for each in overview.offers.never_used()
        ],
        "worth_doing": [
            {"kind": each.kind, "headline": each.headline, "detail": each.detail, "setting": each.remedy._asdict()}
            | {"share": round(overview.weight(each.tokens, each.cost), 4)}
            for each in _ranked(overview, advice)
        ],
    }


def _ranked(overview: Overview, advice: "list[Advice] | None") -> list[Suggestion]:
    return ranked(overview, [*suggestions(overview, Folders.of_user()), *threshold_suggestions(overview, advice or ())])
