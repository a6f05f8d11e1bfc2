"""False alarms of the doctor over a folder of sessions: `python -m tests.benchmarks.doctor FOLDER...`."""

import gzip
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from inspector.context.derive import derive
from inspector.doctor.diagnosis import diagnose, faults_in
from inspector.doctor.exam import Exam
from inspector.document.loading import load
from inspector.model.session import Action, Address

ERROR = re.compile(rb'"isApiErrorMessage": ?true|"stopReason": ?"error"|"payload": ?\{"type": ?"error"')


def by_the_rules_alone(ledger):
    """The last request before each compaction and at the end, all answered, judged as if none had been."""
    ends = {cut.call for cut in ledger.session.cuts if cut.action is Action.COMPRESS} | {ledger.next_call}
    for end in sorted(ends - {0}):
        exam = Exam(derive(ledger, call=end - 1))
        exam.accepted = frozenset()
        yield [fault.kind for fault in faults_in(exam) if fault.blocks]


def at_each_error(path):
    """The verdict on the file as it was just after each error."""
    lines = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).split(b"\n")
    with tempfile.TemporaryDirectory() as folder:
        for end in (at + 1 for at, line in enumerate(lines) if ERROR.search(line)):
            (then := Path(folder) / f"{end}.jsonl").write_bytes(b"\n".join(lines[:end]) + b"\n")
            yield diagnose(derive(load(Address(then)).ledger)).verdict.value


def main(folders):
    verdicts, errors, requests, seconds = Counter(), Counter(), Counter(), []
    for path in sorted(path for folder in folders for path in Path(folder).glob("*/*.jsonl*")):
        ledger = load(Address(path)).ledger
        start, diagnosis = time.process_time(), diagnose(derive(ledger))
        seconds.append(time.process_time() - start)
        verdicts[diagnosis.verdict.value] += 1
        alarms = list(by_the_rules_alone(ledger))
        requests.update("refused" if kinds else "passed" for kinds in alarms)
        errors.update(at_each_error(path))
        if diagnosis.verdict != "healthy" or any(alarms):
            print(path.name, diagnosis.verdict, [fault.kind for fault in diagnosis.faults], list(filter(None, alarms)))
    print(f"sessions: {dict(verdicts)}\njust after an error: {dict(errors)}\nanswered requests: {dict(requests)}")
    print(f"CPU seconds a session: median {sorted(seconds)[len(seconds) // 2]:.3f}, most {max(seconds):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
