"""Look up what a model's tokens cost in the price list that `genai-prices` ships. Nothing is downloaded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from inspector.files.json_values import seconds_of
from inspector.model.providers import Claude, claude_of
from inspector.model.session import Call, Session
from inspector.tokens.price_extract import extracted

MILLION = 1_000_000
_HALF_HOUR = 1800
"""Call times are rounded down to this many seconds, so that calls share a lookup. No price changes in between."""
_BEDROCK_ID = re.compile(r"-v\d+(:\d+)?$|^(\w+\.)?anthropic\.")
_FASTER_SERVICES = ("fast", "priority", "ultrafast")
FASTER_COSTS = 2
"""An unlisted faster service is priced at this multiple of the standard one, as no listed one costs less."""


class Prices(NamedTuple):
    """`Prices` holds what one token of each type costs, in US dollars."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    """This is the whole price of a token that is written to the cache. It equals `input` if writing has no surcharge.
    """


class Tier(NamedTuple):
    """A `Tier` holds a model's prices for calls above a certain input size."""

    above: int
    """The tier's prices apply to the whole of a call whose input has more tokens than this."""
    prices: Prices
    cache_write_1h: float
    """This is the price of a token that is written to the cache for an hour."""

    def scaled(self, above: int, inputs: float, output: float) -> "Tier":
        """Return a tier that starts at `above`, with all input prices times `inputs` and the output price times
        `output`.
        """
        prices = Prices._make(price * inputs for price in self.prices)._replace(output=self.prices.output * output)
        return Tier(above, prices, self.cache_write_1h * inputs)


class Terms(NamedTuple):
    """`Terms` holds what a call's prices depend on besides its size: the model, the time and the service level."""

    model: str
    moment: datetime | None = None
    """This is the call's time, or None for now. Prices change over the months, and some makers' with the time of day.
    """
    service: str = ""


def terms_of(session: Session, call: Call) -> Terms:
    seconds = seconds_of(session.messages[call.row].time) if call.row < len(session.messages) else 0
    moment = _start_of_half_hour(int(seconds // _HALF_HOUR)) if seconds else None
    return Terms(call.model or session.model, moment, call.service)


@lru_cache(maxsize=256)
def _start_of_half_hour(number: int) -> datetime | None:
    """Return the start of a half hour counted from 1970, or None if no date can hold it."""
    with suppress(OverflowError):
        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=number * _HALF_HOUR)
    return None


def next_prices(session: Session, context: int = 0) -> Prices | None:
    """Return today's prices for the session's next call of `context` tokens, or None if its model has no price.

    The service level and the cache lifetime are those that the newest calls used.
    """
    tiers = tiers_for(Terms(session.model, service=session.calls[-1].service if session.calls else ""))
    if not tiers:
        return None
    tier = next((tier for tier in reversed(tiers) if context > tier.above), tiers[0])
    writer = next((call for call in reversed(session.calls) if call.cache_write), None)
    for_an_hour = writer is not None and writer.cache_write_1h > writer.cache_write / 2
    return tier.prices._replace(cache_write=tier.cache_write_1h) if for_an_hour else tier.prices


@lru_cache(maxsize=4096)
def tiers_for(terms: Terms) -> tuple[Tier, ...]:
    """Return the price tiers for these terms, from the smallest calls up. An unknown model has none."""
    if not (periods := extracted(terms.model, terms.service)):
        return listed_tiers(terms)
    day = (terms.moment or datetime.now(UTC)).date().isoformat()
    tiers = periods[max(start for start in periods if start <= day)]
    return tuple(Tier(int(above), Prices(*prices), for_an_hour) for above, *prices, for_an_hour in tiers)


def listed_tiers(terms: Terms) -> tuple[Tier, ...]:
    """Return the same tiers as `tiers_for`, but always from the whole price list and never from the extract."""
    model = listed_model(terms.model)
    if not model:
        return ()
    moment = terms.moment or datetime.now(UTC)
    if variants := _variants(model, terms.service):
        # The list dates a service from when it was added to the list, so an earlier call takes its first price.
        starts = [getattr(variant.constraint, "start_date", date.min) for variant in variants]
        moment = max(moment, datetime.combine(min(starts), time.min, UTC))
    tiers = _tiers(model.get_prices(moment, variants[0].when if variants else None))
    if len(tiers) == 1 and claude_of(terms.model) == Claude("sonnet", (4, 0)):
        tiers += (tiers[0].scaled(200_000, inputs=2, output=1.5),)  # The list lacks its long-context prices.
    if lacks_faster_service(terms):
        return tuple(tier.scaled(tier.above, FASTER_COSTS, FASTER_COSTS) for tier in tiers)
    return tiers


def is_guessed(terms: Terms) -> bool:
    """Return whether the price for these terms is a guess. The extract holds no guesses."""
    return not extracted(terms.model, terms.service) and lacks_faster_service(terms)


def lacks_faster_service(terms: Terms) -> bool:
    """Return whether the price list has the model, but not the faster service that the terms name."""
    model = terms.service in _FASTER_SERVICES and listed_model(terms.model)
    return bool(model) and not _variants(model, terms.service)


def _variants(model: Any, service: str) -> list[Any]:
    asked = ({"speed": service}, {"service_tier": service})
    return [variant for variant in model.price_variants or () if variant.when in asked]


def _tiers(listed: Any) -> tuple[Tier, ...]:
    if listed.input_mtok is None:
        return ()
    given = (listed.input_mtok, listed.output_mtok, listed.cache_read_mtok, listed.cache_write_mtok)
    rates = [listed.input_mtok if rate is None else rate for rate in given]
    for_an_hour = listed.cache_write_1h_mtok or rates[-1]
    starts = sorted({0, *(tier.start for rate in rates for tier in getattr(rate, "tiers", ()))})
    return tuple(
        Tier(start, Prices(*(_rate_above(rate, start) for rate in rates)), _rate_above(for_an_hour, start))
        for start in starts
    )


@lru_cache(maxsize=256)
def listed_model(model: str) -> Any:
    """Return the price list's entry for a model, or None if it has none."""
    if not model:
        return None
    # The import takes a third of a second. The library would go online only if an `UpdatePrices` were started.
    from genai_prices.data_snapshot import get_snapshot

    for name, provider in _spellings(model):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider, None)[1]
    return None


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Yield each name and provider under which the price list may have the model.

    Agents append a window size, such as [1m], or put a router's name for the maker in front. Clouds have their own ids.
    """
    name = re.sub(r"\[\w+\]$", "", model.strip()[:200])
    bare = name.rpartition("/")[2]
    if _BEDROCK_ID.search(bare):
        yield bare, "aws"
    if "@" in bare:
        yield bare, "google"
    yield name, None
    if "/" in name:
        yield bare, None
        yield name, "openrouter"


def _rate_above(rate: Any, start: int) -> float:
    tiers = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
    return float(tiers[-1] if tiers else getattr(rate, "base", rate)) / MILLION
