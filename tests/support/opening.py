import json

from inspector import main
from inspector.compaction.compress import builtin_summary, compress_range
from inspector.compaction.restore import restore_cuts
from inspector.document.document import Document
from inspector.document.loading import load
from inspector.model.session import Address
from inspector.operations.delivery import deliver, prepare
from inspector.operations.requests import Copy, Export
from inspector.storage import resource
from inspector.text.pointers import notices_in

DEMO = resource("demo.jsonl.gz")


def opened(path, session=None, window=None):
    return Document(load(Address(path, session)), window)


def save(loaded, context, folder=None, keep_removed=True, progress=lambda share: None):
    """Deliver a copy of this context."""
    snapshot = Document(loaded).snapshot._replace(context=context)
    return deliver(prepare(Copy(leave_out=not keep_removed), snapshot), folder, progress)


def export(document, kind, **choices):
    return prepare(Export(kind, **choices), document.snapshot)


def restore_cut(context, number):
    return restore_cuts(context, [number])


def saved_and_reopened(document, folder=None, keep_removed=True):
    return opened(*save(document.loaded, document.context, folder, keep_removed).address)


def builtin_compression(context, chosen, budget=None):
    return compress_range(context, chosen, builtin_summary(context, chosen, budget) if chosen.rows else "")


def unnamed(text):
    """The text without the path of the folder of cut text, which is another in every copy."""
    for folder in notices_in(text).values():
        text = text.replace(folder, "FOLDER")
    return text


def sent(context):
    """What the model gets, as (kind, text)."""
    return [(context.message(row).kind.key, unnamed(context.content(row).text)) for row in context.sent.tolist()]


def shown(context):
    """What the list shows, as (state, text)."""
    return [(context.state(row).key, unnamed(context.original(row).text)) for row in context.order.tolist()]


def row_with(context, text):
    return next(row for row in context.order.tolist() if text in context.original(row).text)


def ask(capsys, *arguments):
    """Run a command with --json."""
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)
