"""One set of named colours for Qt and matplotlib.

Text colours keep a contrast of 4.5:1 on every background that they are drawn on. The bands follow Okabe and Ito's
palette for colour-blind eyes, and neighbours in the stack also differ in lightness.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    is_dark: bool
    window: str
    surface: str
    raised: str
    border: str
    text: str
    muted: str
    """Secondary text."""
    quiet: str
    """The faintest text on a line of the list that is still sent."""
    dimmed: str
    """Text that is no longer sent. It is readable only on `surface` and `dimmed_surface`."""
    dimmed_surface: str
    accent: str
    on_accent: str
    selection: str
    spoken: str
    """Behind what the user said."""
    preview: str
    """Behind rows that a previewed edit would take."""
    warning: str
    warning_surface: str
    danger: str
    good: str
    added: str
    removed: str
    """Behind the lines of a diff."""
    bands: Mapping[str, str]
    """By `Kind.key`, with `overhead` and `unexplained`."""
    series: tuple[str, ...]
    """For lines drawn over the bands."""
    code_style: str


LIGHT = Colours(
    is_dark=False,
    window="#f4f5f7",
    surface="#ffffff",
    raised="#eceef2",
    border="#d6dae1",
    text="#1b2028",
    muted="#586170",
    quiet="#333a46",
    dimmed="#676e7a",
    dimmed_surface="#f1f2f4",
    accent="#1f5fd0",
    on_accent="#ffffff",
    selection="#d9e6fc",
    spoken="#f1f6fe",
    preview="#fdefd3",
    warning="#8a5300",
    warning_surface="#fdf3df",
    danger="#b3261e",
    good="#116b46",
    added="#dcf3e4",
    removed="#fbe3e1",
    bands={
        "overhead": "#9aa3b2",
        "system": "#8a6240",
        "user": "#0b5cad",
        "assistant": "#1f9e79",
        "thinking": "#d68fb8",
        "tool_call": "#e9a52a",
        "tool_result": "#7dbfea",
        "summary": "#6f55b5",
        "snip_marker": "#d55e00",
        "unexplained": "#ece59a",
    },
    series=("#6a2fc2", "#b34a00", "#00745a"),
    code_style="xcode",
)

DARK = Colours(
    is_dark=True,
    window="#171a20",
    surface="#1e222a",
    raised="#292e38",
    border="#373d49",
    text="#e7eaf0",
    muted="#a3acbb",
    quiet="#ccd2dd",
    dimmed="#818a99",
    dimmed_surface="#15181d",
    accent="#7fb0ff",
    on_accent="#0d1626",
    selection="#2a3b58",
    spoken="#222c3c",
    preview="#353023",
    warning="#f2bd5f",
    warning_surface="#362d1b",
    danger="#ff9c92",
    good="#66d1a2",
    added="#1b352b",
    removed="#3f2428",
    bands={
        "overhead": "#5d6677",
        "system": "#b98f68",
        "user": "#a9ccff",
        "assistant": "#2fae88",
        "thinking": "#c97fab",
        "tool_call": "#dba035",
        "tool_result": "#3d82b5",
        "summary": "#a48ce6",
        "snip_marker": "#f08a3c",
        "unexplained": "#8c8745",
    },
    series=("#d5b3ff", "#ffab6b", "#6fe0bd"),
    code_style="github-dark",
)
