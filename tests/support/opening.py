import json

from inspector import main
from inspector.compaction.compress import builtin_summary, compress_range
from inspector.document.document import Document
from inspector.document.loading import count_everything, load
from inspector.document.saving import save
from inspector.model.session import Address
from inspector.storage import resource

DEMO = resource("demo.jsonl.gz")


def opened(path, session=None, window=None):
    return Document(count_everything(load(Address(path, session))), window)


def saved_and_reopened(document, folder=None, keep_removed=True):
    return opened(*save(document.loaded, document.context, folder, keep_removed).address)


def builtin_compression(context, chosen, budget=None):
    return compress_range(context, chosen, builtin_summary(context, chosen, budget) if chosen.rows else "")


def sent(context):
    """What the model gets, as (kind, text)."""
    return [(context.message(row).kind.key, context.content(row).text) for row in context.sent.tolist()]


def shown(context):
    """What the list shows, as (state, text)."""
    return [(context.state(row).key, context.original(row).text) for row in context.order.tolist()]


def row_with(context, text):
    return next(row for row in context.order.tolist() if text in context.original(row).text)


def ask(capsys, *arguments):
    """Run a command with --json."""
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)
