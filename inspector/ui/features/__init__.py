"""Each feature is a module with `install(window)`, which declares its actions and adds its widgets to sessions."""

AT_START = [f"{__name__}.{name}" for name in ("files", "appearance", "help", "all_sessions")]
"""The features that are light enough to import before the empty window shows."""
LATER = [
    f"{__name__}.{name}"
    for name in (
        *("browser", "delivering", "connect", "work", "editing", "restoring", "pin", "search"),
        *("clear", "compress", "breakdown", "space", "lost", "policy", "thresholds"),
        *("costs", "navigation", "subagents", "reading", "notices", "doctor", "redact", "follow", "recovery"),
    )
]
"""The other features, in the order of their menu entries, modes and panels."""
