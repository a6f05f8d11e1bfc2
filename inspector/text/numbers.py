"""Token counts, shares and money, as people read and type them."""

import re
from typing import NamedTuple


class Size(NamedTuple):
    """A number of tokens or a share of the window. The other of the two is 0."""

    tokens: int = 0
    share: float = 0.0

    def within(self, window: int) -> int:
        return self.tokens + int(self.share * window)


def format_tokens(tokens: float) -> str:
    """A count in few characters: 812, 8.2k, 168k, 1.05M."""
    size = abs(tokens)
    if size < 999.5:
        return str(round(tokens))
    if size < 999_500:
        return f"{tokens / 1000:.{1 if size < 9950 else 0}f}".removesuffix(".0") + "k"
    if size >= 999_500_000:
        return f"{tokens / 1e9:.2f}".rstrip("0").rstrip(".") + "B"
    if size >= 99_950_000:
        return f"{tokens / 1e6:.0f}M"
    return f"{tokens / 1e6:.2f}".rstrip("0").rstrip(".") + "M"


def format_estimate(tokens: float, estimated: bool = True) -> str:
    """A count with a tilde before it, unless it is a reported figure."""
    return ("~" if estimated else "") + format_tokens(tokens)


def format_money(dollars: float, estimated: bool = True) -> str:
    """An amount of US dollars: <$0.01, ~$0.42, ~$12.30, ~$1,204. Only a scale or a range goes without the tilde."""
    if 0 < dollars < 0.005:
        return "<$0.01"
    return ("~" if estimated else "") + (f"${dollars:,.0f}" if dollars >= 99.995 else f"${dollars:.2f}")


def parse_tokens(text: str) -> int | None:
    """The count in 128000, 128,000, 128k or 1.5M. None for 0.5 or 1,5k, which would have to be guessed at."""
    match = re.fullmatch(r"(\d{1,10})(?:\.(\d{1,10}))? ?([km]?)", ungrouped(text.strip().lower()))
    if not match:
        return None
    decimals, places = match[2] or "", {"": 0, "k": 3, "m": 6}[match[3]]
    # 128.000 is how much of the world writes 128,000.
    if (len(decimals) == 3 and not places) or len(decimals.rstrip("0")) > places:
        return None
    return int(match[1] + decimals.ljust(places, "0")[:places])


def parse_share(text: str) -> float | None:
    """The share in 70% or 62.5%. None above 100%."""
    match = re.fullmatch(r"(\d{1,3}(?:\.\d*)?|\.\d+)%", text.strip())
    return round(float(match[1]) / 100, 9) if match and float(match[1]) <= 100 else None


def parse_size(text: str) -> Size | None:
    """A count or a share. None for 1.0, which could be either."""
    if (share := parse_share(text)) is not None:
        return Size(share=share)
    tokens = parse_tokens(text)
    return None if tokens is None or (tokens <= 1 and "." in text) else Size(tokens)


def ungrouped(text: str) -> str:
    """The text without the marks that group thousands. Any other comma stays, as it may be a decimal one."""
    return re.sub(r"(?<=\d)(?<!\b0),(?=(?:\d\d,)*\d{3}(?!\d))|_", "", text)
