"""Write `resources/price-extract.json` from the installed price list."""

import json
import re
from datetime import UTC, date, datetime, time

from genai_prices.data_snapshot import get_snapshot

from inspector.tokens.price_extract import PATH, list_checksum
from inspector.tokens.prices import Terms, lacks_faster_service, listed_model, listed_tiers

SERVICES = ("", "default", "priority")
CODEX_REVIEWER = "codex-auto-review"
"""Codex reviews approvals with this model. The extract says that it has no price, for as long as the list has none."""


def periods(name, service):
    model, dated = listed_model(name), []
    if model:
        dated = [*(model.prices if isinstance(model.prices, list) else ()), *(model.price_variants or ())]
    found = {}
    for start in sorted({date.min, *(each.constraint.start_date for each in dated if each.constraint)}):
        tiers = listed_tiers(Terms(name, datetime.combine(start, time.min, UTC), service))
        prices = [[tier.above, *tier.prices, tier.cache_write_1h] for tier in tiers]
        if prices not in list(found.values())[-1:]:
            found[str(start)] = prices
    return found


def by_service(name):
    return {
        service: periods(name, service) for service in SERVICES if not lacks_faster_service(Terms(name, None, service))
    }


def main():
    makers = {provider.id: [model.id for model in provider.models] for provider in get_snapshot().providers}
    claudes = [name for name in makers["anthropic"] if listed_model(name) is listed_model(f"{name}-20260101")]
    gpts = [name + end for name in makers["openai"] if re.match("gpt-[5-9]", name) for end in ("", "-codex")]
    names = [name for name in dict.fromkeys(claudes + gpts) if listed_model(name) and "codex-codex" not in name]
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(by_service(name))}" for name in (*names, CODEX_REVIEWER))
    PATH.write_text(f'{{"checksum": {list_checksum()}, "models": {{\n{lines}\n}}}}\n', newline="\n")


if __name__ == "__main__":
    main()
