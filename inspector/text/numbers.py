"""Format and parse token counts, percentages and money, as people read and type them."""

import re
from typing import NamedTuple


class Size(NamedTuple):
    """A `Size` is either a number of tokens or a share of the context window. The unused field is 0."""

    tokens: int = 0
    share: float = 0.0

    def within(self, window: int) -> int:
        return self.tokens + int(self.share * window)


def format_tokens(tokens: float) -> str:
    """Format a token count compactly, as in 812, 8.2k, 168k or 1.05M."""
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
    """Format a token count compactly, with a tilde before it if it is an estimate."""
    return ("~" if estimated else "") + format_tokens(tokens)


def format_money(dollars: float, estimated: bool = True) -> str:
    """Format US dollars, as in <$0.01, ~$0.42, ~$12.30 or ~$1,204. Only an axis or a range should omit the tilde."""
    if 0 < dollars < 0.005:
        return "<$0.01"
    return ("~" if estimated else "") + (f"${dollars:,.0f}" if dollars >= 99.995 else f"${dollars:.2f}")


def parse_tokens(text: str) -> int | None:
    """Parse a token count such as 128000, 128,000, 128k or 1.5M.

    Invalid or ambiguous text, such as 1,5k, gives None.
    """
    match = re.fullmatch(r"(\d{1,10})(?:\.(\d{1,10}))? ?([km]?)", ungrouped(text.strip().lower()))
    if not match:
        return None
    decimals, places = match[2] or "", {"": 0, "k": 3, "m": 6}[match[3]]
    # 128.000 is refused as ambiguous, because much of the world writes 128,000 that way.
    if (len(decimals) == 3 and not places) or len(decimals.rstrip("0")) > places:
        return None
    return int(match[1] + decimals.ljust(places, "0")[:places])


def parse_share(text: str) -> float | None:
    """Parse a percentage such as 70% or 62.5% into a fraction. Other text, or more than 100%, gives None."""
    match = re.fullmatch(r"(\d{1,3}(?:\.\d*)?|\.\d+)%", text.strip())
    return round(float(match[1]) / 100, 9) if match and float(match[1]) <= 100 else None


def parse_size(text: str) -> Size | None:
    """Parse a token count or a percentage into a `Size`.

    Invalid text gives None, as does 1.0, which could be either.
    """
    if (share := parse_share(text)) is not None:
        return Size(share=share)
    tokens = parse_tokens(text)
    return None if tokens is None or (tokens <= 1 and "." in text) else Size(tokens)


def ungrouped(text: str) -> str:
    """Return the text without its thousands separators. Any other comma stays, because it may be a decimal comma."""
    return re.sub(r"(?<=\d)(?<!\b0),(?=(?:\d\d,)*\d{3}(?!\d))|_", "", text)
