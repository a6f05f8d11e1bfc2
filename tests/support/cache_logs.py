"""A Claude Code session whose calls read the cache, or miss it, when a test says so."""

from datetime import UTC, datetime, timedelta

from tests.support.logs import ClaudeLog, words


class CachingLog(ClaudeLog):
    """Its model costs $0.50 for a million tokens read from the cache, and $6.25, or $10 for an hour, for writing."""

    def __init__(self, for_an_hour=False):
        super().__init__()
        self.for_an_hour, self.now = for_an_hour, datetime(2026, 4, 1, 12, tzinfo=UTC)
        self.sizes = []
        self.turn(cold=True)

    def add(self, kind, **fields):
        return super().add(kind, timestamp=self.now.isoformat(), **fields)

    def turn(self, minutes=1, cold=False, reason=None):
        """It returns the size of the call before, which is what a cold call pays for again."""
        self.now += timedelta(minutes=minutes)
        self.user(words(f"Request {len(self.sizes)}", 300))
        before, size, start = self.sizes[-1] if self.sizes else 0, self.context, len(self.records)
        self.sizes.append(size)
        self.reply(words("Answer", 30), thinking=words("Thought", 30))
        read = 0 if cold else before
        usage = {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": size - read}
        usage |= {
            "output_tokens": 100,
            "cache_creation": {"ephemeral_1h_input_tokens": (size - read) * self.for_an_hour},
        }
        for record in self.records[start:]:
            record["message"] |= {"usage": usage, "diagnostics": reason and {"cache_miss_reason": {"type": reason}}}
        return before
