"""How often the policy's hook steps aside on recorded sessions, how long it takes, and whether its result reads back.

    python -m tests.benchmarks.running_policy FOLDER

Each session of Claude Code or pi that ends with over 70k tokens is fitted to 55% of that. The agents are imitated.
"""

import gzip
import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

from inspector.formats.compaction_hook import StepAsideError
from inspector.operations import running_policy
from inspector.replay.inside import fitting_at
from tests.support.logs import ClaudeLog
from tests.support.opening import opened, sent
from tests.support.pi_logs import PiLog
from tests.support.running_policy import run_policy


def outcome_on(source, context, plans):
    """Run the hook on a copy of the session, and say how it went."""
    session, size = context.session, context.total
    log = PiLog() if session.format == "pi" else ClaudeLog()
    for line in gzip.decompress(source.read_bytes()).splitlines():
        with suppress(ValueError):
            log.records.append(json.loads(line))
    if session.format == "pi":
        del log.records[0]
    log.leaf = log.records[-1]["id"] if session.format == "pi" else session.store.layout.live[-1].id
    policy = fitting_at(session.format, round(0.95 * size), round(0.55 * size))
    with tempfile.TemporaryDirectory() as scratch:
        try:
            run_policy(log, path := Path(scratch, "session.jsonl"), policy, 1_000_000)
        except StepAsideError as error:
            return f"stepped aside: {error}"
        read = opened(path).context
        if read.session.compactions > session.compactions or without_reminders(read) != without_reminders(plans[-1]):
            return "was MISREAD"
    return "ran"


def without_reminders(context):
    """Return the conversation in order, and the distinct texts of the injected context other than reminders.

    Injected context moves with the message that it was written after, and a reminder leaves with a cleared result.
    """
    rows = zip(sent(context), map(context.message, context.sent.tolist()), strict=True)
    rows = [each for each, message in rows if not message.label.endswith("reminder")]
    return [each for each in rows if each[0] != "system"], {each for each in rows if each[0] == "system"}


def main(folder):
    outcomes, seconds, plans, plan = Counter(), [], [], running_policy.plan_inside

    def timed(*given):
        start = time.process_time()
        plans[:] = [plan(*given)]
        seconds.append(time.process_time() - start)
        return plans[0]

    running_policy.plan_inside = timed
    for source in sorted(folder.rglob("*.jsonl.gz")):
        context = opened(source).context
        if context.session.format in ("claude-code", "pi") and context.total > 70_000:
            outcome = outcome_on(source, context, plans)
            outcomes[outcome.partition(":")[0]] += 1
            print(f"{source.name[:40]:42}{context.total:8,} {outcome}", flush=True)
    print(dict(outcomes), f"A plan took a median of {median(seconds):.1f} s of CPU, and at most {max(seconds):.1f} s.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
