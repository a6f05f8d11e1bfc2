"""This module names the colours of the light and dark themes, for both Qt and matplotlib.

Text colours keep a contrast of 4.5:1 on every background that they are drawn on. The chart's bands follow Okabe and
Ito's palette for colour-blind eyes, and neighbours in the stack also differ in lightness.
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
    """`muted` is the colour of secondary text."""
    quiet: str
    """`quiet` is the faintest text colour that the list uses for a row that is still sent to the model."""
    dimmed: str
    """`dimmed` is the colour of text that is no longer sent. It is readable only on `surface` and `dimmed_surface`."""
    dimmed_surface: str
    accent: str
    on_accent: str
    selection: str
    spoken: str
    """`spoken` is the background colour of the user's own messages."""
    preview: str
    """`preview` is the background colour of the rows that a previewed edit would cut."""
    warning: str
    warning_surface: str
    danger: str
    good: str
    added: str
    removed: str
    """`added` and `removed` are the background colours of a diff's added and removed lines."""
    bands: Mapping[str, str]
    """`bands` maps each `Kind.key`, and also "overhead" and "unexplained", to the colour of its band on the chart."""
    series: tuple[str, ...]
    """`series` holds the colours of the curves that are drawn over the chart's bands."""
    code_style: str
    """`code_style` names the Pygments style in which code is highlighted."""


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
