"""Cache misses in words, the same in the window and the terminal."""

from inspector.model.misses import MissCause

CAUSE_NAMES = {
    MissCause.EXPIRED: "A pause outlasted the cache",
    MissCause.MODEL_CHANGED: "The model changed",
    MissCause.TOOLS_CHANGED: "The tools changed",
    MissCause.SYSTEM_CHANGED: "The system prompt changed",
    MissCause.MESSAGES_CHANGED: "An earlier message changed",
    MissCause.EDITED: "The session was edited",
    MissCause.SHRANK: "The agent left out earlier text",
    MissCause.UNKNOWN: "No known cause",
}
