"""Random sessions for property tests."""

from functools import partial

from hypothesis import strategies as st

from tests.support.logs import SIGNING, ClaudeLog, MiniCodeLog, words

_KINDS = (ClaudeLog, partial(ClaudeLog, SIGNING), MiniCodeLog)
_TOOLS = ("Read", "Bash", "Edit", "Grep")


@st.composite
def logs(draw, kinds=_KINDS, compacted=False):
    log = draw(st.sampled_from(kinds))()
    log.user(words("First request", 10))
    newest = []
    events = st.sampled_from(["user", "text", "tools", "tools", "tools", "attachment", "compact"])
    story = draw(st.lists(events, min_size=3, max_size=16))
    if compacted:
        story.insert(draw(st.integers(2, len(story))), "compact")
    for number, event in enumerate(story):
        text = words(f"{event} {number}", draw(st.sampled_from([5, 80, 400])))
        if event in ("user", "attachment"):
            getattr(log, event)(text)
            newest = []
        elif event == "compact":
            log.compact(text, newest if draw(st.booleans()) else ())
            newest = []
        else:
            count = draw(st.integers(1, 3)) if event == "tools" else 0
            calls = [(draw(st.sampled_from(_TOOLS)), {"file_path": f"f{at}.py"}, f"{at} {text}") for at in range(count)]
            newest = log.reply(
                text=f"Reply {text}" if not calls or draw(st.booleans()) else "",
                thinking=f"Thinking {number}" if draw(st.booleans()) else "",
                calls=calls,
                fan_out=draw(st.booleans()),
                one_record=draw(st.integers(0, 3)) == 0,
            )
    return log
