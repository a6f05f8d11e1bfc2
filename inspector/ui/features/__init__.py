"""This package holds the window's features.

Each is a module with `install(window)`, which declares its actions and adds its widgets to sessions.
"""

AT_START = [f"{__name__}.{name}" for name in ("files", "appearance", "help", "all_sessions")]
"""`AT_START` names the features that are quick enough to import before the empty window shows."""
LATER = [
    f"{__name__}.{name}"
    for name in (
        *("browser", "delivering", "connect", "work", "editing", "restoring", "pin", "search"),
        *("clear", "compress", "breakdown", "space", "lost", "policy", "thresholds"),
        *("costs", "navigation", "subagents", "reading", "notices", "doctor", "redact", "follow", "recovery"),
    )
]
"""`LATER` names the other features, in the order of their menu entries, modes and panels."""
