"""Small trajectories, written the way Harbor writes them."""

import json

from inspector.tokens import tokenizer
from tests.support.logs import OVERHEAD, words


class AtifLog:
    def __init__(self, agent="openhands", model="gpt-4o"):
        self.steps, self.context = [], OVERHEAD + 20_000
        self.root = {"schema_version": "ATIF-v1.7", "agent": {"name": agent, "model_name": model}, "steps": self.steps}

    def add(self, source, message, **fields):
        self.steps.append({"step_id": len(self.steps) + 1, "source": source, "message": message, **fields})
        self.context += tokenizer.count(json.dumps([message, fields.get("observation")])) + 5
        return self.steps[-1]

    def user(self, text):
        return self.add("user", text)

    def attachment(self, text):
        return self.add("system", text)

    def reply(self, text="", thinking="", calls=(), **_):
        """`calls` holds (tool, arguments, result)."""
        ids = [f"call_{len(self.steps)}_{at}" for at in range(len(calls))]
        pairs = list(zip(ids, calls, strict=True))
        return self.add(
            "agent",
            text,
            reasoning_content=thinking,
            tool_calls=[{"tool_call_id": id, "function_name": call[0], "arguments": call[1]} for id, call in pairs],
            observation={"results": [{"source_call_id": id, "content": call[2]} for id, call in pairs]},
            metrics={"prompt_tokens": self.context, "completion_tokens": 9, "prompt_token_ids": [1, 2, 3]},
        )

    def compact(self, summary, kept=()):
        """As most converters write it: the summary is a user's step, and only the usage tells."""
        self.context = OVERHEAD
        if summary:
            self.user(words(summary, 200))

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(self.root, indent=2), "utf-8")
        return path
