"""A small session of every format and version, and an edit that any of them takes."""

import shutil

from inspector.compaction.clear import clear_rows
from inspector.compaction.snip import snip_range
from tests.support import other_logs as other
from tests.support.atif_logs import AtifLog
from tests.support.codex_logs import BareCodexLog, CodexLog, EarlyCodexLog, LegacyCodexLog
from tests.support.logs import ClaudeLog, MiniCodeLog, coding_session
from tests.support.opening import DEMO
from tests.support.part_logs import ClineLog, CopilotLog, QwenLog
from tests.support.pi_logs import FlatPiLog, OpenClawLog, PiLog


def compacted(kind):
    def write(path):
        log = coding_session(kind(), turns=2)
        log.compact("The work so far", log.reply("The last reply"))
        log.user("Carry on")
        log.reply(calls=[("Read", {"file_path": "café.py"}, "print('é') " * 80)])
        log.reply("Done")
        log.write(path)

    return write


BUILT = {
    "claude-code/built": compacted(ClaudeLog),
    "claude-code/demo": lambda path: shutil.copyfile(DEMO, path),
    "minicode/built": compacted(MiniCodeLog),
    "codex/paginated": compacted(CodexLog),
    "codex/legacy": compacted(LegacyCodexLog),
    "codex/early": compacted(EarlyCodexLog),
    "codex/bare": compacted(BareCodexLog),
    "pi/version-3": compacted(PiLog),
    "pi/version-1": compacted(FlatPiLog),
    "gemini-cli/built": lambda path: other.write_lines(path, other.GeminiLog().records),
    "opencode/export": lambda path: other.write_json(path, other.OpenCodeLog().compact().talk().export),
    "opencode/database": lambda path: other.OpenCodeLog().database(path),
    "opencode/second": lambda path: other.write_json(path, other.opencode_second()),
    "opencode/second-story": lambda path: other.write_json(path, other.opencode_second_story()),
    "qwen-code/built": lambda path: QwenLog().write(path),
    "qwen-code/compacted": lambda path: QwenLog(2).compact().talk().talk().write(path),
    "copilot-cli/built": lambda path: CopilotLog().write(path),
    "copilot-cli/compacted": lambda path: CopilotLog(2).compact().talk().talk().write(path),
    "cline/built": lambda path: ClineLog().write(path),
    "cline/compacted": lambda path: ClineLog(2).compact().talk().talk().write(path),
    "agentpal/messages": lambda path: other.write_json(path, other.AgentPalLog(6).compress().talk(2).rows),
    "agentpal/database": lambda path: other.AgentPalLog(6).compress().talk(2).database(path),
    "openclaw/database": compacted(OpenClawLog),
    "atif/inferred": compacted(AtifLog),
    "openai/chat": lambda path: other.write_json(path, other.chat_messages()),
    "openai/responses": lambda path: other.write_lines(path, other.response_items()),
    "anthropic/built": lambda path: other.write_json(path, other.anthropic_messages()),
}


def edit(document):
    """Snip the middle of the context and clear what follows it."""
    rows = [row for row in document.context.sent.tolist() if not document.context.message(row).standing]
    document.apply(snip_range(document.context, [rows[len(rows) // 2]]))
    if (proposal := clear_rows(document.context, rows[len(rows) // 2 :])).edits:
        document.apply(proposal)
