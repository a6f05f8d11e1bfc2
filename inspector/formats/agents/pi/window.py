"""pi gives OpenAI's models the smaller windows that Codex does."""

from inspector.model.providers import gpt_of


def usual_window(model: str) -> int | None:
    gpt = gpt_of(model)
    if gpt is None or gpt < (5, 0):
        return None
    return 500_000 if gpt >= (6, 1) else 272_000
