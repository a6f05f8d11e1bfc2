"""Long sessions, and replays of them."""

import random

from inspector.replay.assumptions import Assumptions
from inspector.replay.ladder import replay
from inspector.replay.presets import preset
from inspector.replay.settings import with_assignments
from inspector.replay.timeline import Timeline
from tests.support.logs import ClaudeLog, words
from tests.support.opening import opened

WINDOW = 200_000
_TOOLS = ("Read", "Read", "Bash", "Grep", "Bash", "Read", "Grep", "Bash", "Read", "Edit")


def long_log(calls, compacts_at=None, model="claude-opus-4-6"):
    """About 1,100 tokens a call, ten calls a turn, with outputs of very unequal size."""
    chance, log = random.Random(1), ClaudeLog(model)
    log.attachment(words("Skills"))
    for call in range(calls):
        if call % 10 == 0:
            log.user(words(f"Request {call}", 20))
        if compacts_at and log.context > compacts_at:
            log.compact(words("Summary", 1000))
        output = words(f"Output {call} of src/part_{call + 7}.py", round(chance.lognormvariate(5.2, 1)))
        log.reply(
            text=words(f"Note {call}", 40) if call % 3 == 0 else "",
            thinking=words(f"Thought {call}", 30) if call % 2 else "",
            calls=[(chance.choice(_TOOLS), {"file_path": f"src/part_{call}.py"}, output)],
        )
    return log


def timeline_of(log, folder):
    return Timeline(opened(log.write(folder / "session.jsonl")).loaded.ledger)


def replayed(timeline, *assignments, name="default", window=WINDOW):
    policy, assumptions = with_assignments(preset(name), Assumptions(), assignments, window)
    return replay(timeline, policy, window, assumptions)


def fired(run, stage):
    return [event.call for event in run.events if event.stage == stage]


def growing_log(number):
    """A Claude Code session that fills half its window early, and then goes on. Each number gives another."""
    log = ClaudeLog("claude-sonnet-4-5")
    for turn in range(120 + number):
        log.user(f"Request {turn} of session {number}")
        log.reply("more " * (900 + number if turn < 100 else 1))
    return log
