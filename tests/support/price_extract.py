"""Write `resources/price-extract.json` from the installed price list."""

import json
from datetime import UTC, date, datetime, time

from genai_prices.data_snapshot import get_snapshot

from inspector.tokens.price_extract import PATH, list_checksum
from inspector.tokens.prices import Terms, listed_model, listed_tiers


def periods(model):
    dated = model.prices if isinstance(model.prices, list) else []
    starts = sorted({date.min, *(each.constraint.start_date for each in dated if each.constraint)})
    tiers = {start: listed_tiers(Terms(model.id, datetime.combine(start, time.min, UTC))) for start in starts}
    return {str(start): [[t.above, *t.prices, t.cache_write_1h] for t in each] for start, each in tiers.items()}


def main():
    maker = next(provider for provider in get_snapshot().providers if provider.id == "anthropic")
    models = [
        model for model in maker.models if listed_model(model.id) is listed_model(f"{model.id}-20260101") is model
    ]
    lines = ",\n".join(f"{json.dumps(model.id)}: {json.dumps(periods(model))}" for model in models)
    PATH.write_text(f'{{"checksum": {list_checksum()}, "models": {{\n{lines}\n}}}}\n', newline="\n")


if __name__ == "__main__":
    main()
