"""The `compress` command replaces a range of messages by a summary."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from inspector.cli.editing import finish_edit
from inspector.cli.opening import rows_in
from inspector.cli.options import add_file_options, add_range_option, add_save_options, positive_count, token_count
from inspector.cli.shared_flags import add_pin_options, count, open_pinned
from inspector.context.view import Context
from inspector.model.errors import EditError, cause_of
from inspector.operations import requests
from inspector.operations.plan import plan, range_of
from inspector.operations.queries import KEEP_MESSAGES
from inspector.operations.reporting import compress_details
from inspector.operations.results import Range
from inspector.operations.summarising import builtin_summary, default_budget, masking_remark, summary_by_model
from inspector.summaries.by_model import Writing
from inspector.summaries.client import TIMEOUT, Client
from inspector.summaries.endpoints import Api, Endpoint
from inspector.summaries.keys import find_key, key_in, usual_url
from inspector.summaries.own_agent import SEARCH_PATH, USUAL_WINDOW, OwnAgent, installed, prepare, supported
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line, plural

_MOST_LISTED = 12
_SERVER_FLAGS, _MODEL_FLAGS = ("api", "endpoint", "key_env"), ("model", "model_window", "timeout", "focus")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    add_range_option(what)
    what.add_argument("--auto", action="store_true", help="all but the newest messages, sparing pinned ones")
    keep = f"with --auto, keep at least the newest N messages (default: {KEEP_MESSAGES})"
    parser.add_argument("--keep", type=count, metavar="N", help=keep)
    parser.add_argument("--keep-tokens", type=token_count, metavar="N", help="and at least the newest N tokens")
    parser.add_argument(
        "--budget", type=positive_count, metavar="N", help="the most tokens that the summary should take"
    )
    add_pin_options(parser)
    add_save_options(parser)
    group = parser.add_argument_group("the summary", "By default it is made here, with no model and no network.")
    author = group.add_mutually_exclusive_group()
    author.add_argument("--summary-file", type=Path, metavar="FILE", help="use this text; - is standard input")
    author.add_argument("--agent", metavar="NAME", help="have your own agent write it; the name of its format")
    group.add_argument(
        "--model", metavar="NAME", help="send the range to this model; needs --endpoint, --api or --agent"
    )
    group.add_argument("--focus", metavar="TEXT", help="what a model or an agent should give most room to")
    group.add_argument("--endpoint", metavar="URL", help="such as http://localhost:11434/v1 (default: the API's maker)")
    group.add_argument("--api", type=Api, choices=list(Api), help="what the endpoint speaks (default: openai)")
    group.add_argument("--key-env", metavar="VARIABLE", help="the environment variable that holds the endpoint's key")
    group.add_argument("--model-window", type=positive_count, metavar="N", help="a longer range is sent in parts")
    group.add_argument("--timeout", type=_seconds, metavar="SECONDS", help=f"of silence (default: {TIMEOUT:g})")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < 1e6:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def run(options: argparse.Namespace) -> None:
    if options.range and (options.keep is not None or options.keep_tokens is not None):
        raise EditError("--keep and --keep-tokens go with --auto, not with --range.")
    client = _client(options)
    document = open_pinned(options)
    snapshot, context = document.snapshot, document.context
    request: requests.CompressOld | requests.CompressRows
    if options.auto:
        request = requests.CompressOld(options.preset, options.keep, options.keep_tokens)
    else:
        request = requests.CompressRows(rows_in(document, options.range))
    chosen = range_of(request, context)
    summary = _summary(context, chosen, client, options).strip() if chosen.rows else ""
    proposal = plan(replace(request, summary=summary), snapshot)
    details = compress_details(proposal, summary)
    lines = [f"The summary takes {format_estimate(details.summary_tokens)}:"]
    lines += [f"| {line}".rstrip() for line in summary.split("\n")]
    lines += [*_listed("file", details.dropped_files), *_listed("name", details.dropped_names)]
    finish_edit(snapshot, proposal, options, [details], lines if proposal.edits else ())


def _client(options: argparse.Namespace) -> Client | OwnAgent | None:
    """Return the model or agent that the flags choose to write the summary, or None if they choose neither.

    Only the flags say where text is sent: never a stored setting, and never a default.
    """
    if options.summary_file:
        _refuse(options, (*_SERVER_FLAGS, *_MODEL_FLAGS), "{flag} does not go with --summary-file.")
    if options.agent is not None:
        _refuse(options, _SERVER_FLAGS, "{flag} does not go with --agent, which uses its own login and server.")
        return _own_agent(options)
    if not options.model:
        _refuse(options, _SERVER_FLAGS, "{flag} needs --model.")
        _refuse(options, _MODEL_FLAGS, "{flag} needs --model or --agent.")
        return None
    if not (options.endpoint or options.api):
        raise EditError("Say where --model runs: --endpoint URL, --api openai or --api anthropic.")
    api = options.api or Api.OPENAI
    endpoint = Endpoint(api, options.endpoint or usual_url(api), options.model, options.model_window)
    return Client(
        endpoint, key_in(options.key_env) if options.key_env else find_key(endpoint), options.timeout or TIMEOUT
    )


def _refuse(options: argparse.Namespace, flags: Sequence[str], reason: str) -> None:
    if given := [flag for flag in flags if getattr(options, flag) is not None]:
        raise EditError(reason.format(flag=f"--{given[0].replace('_', '-')}"))


def _own_agent(options: argparse.Namespace) -> OwnAgent:
    if options.agent not in supported():
        raise EditError(f"--agent takes one of these, which can be run without tools: {', '.join(supported())}.")
    if (agent := installed().get(options.agent)) is None:
        program = supported()[options.agent].program
        raise EditError(f"Cannot find the program `{program}`. Install it, or name its folder in {SEARCH_PATH}.")
    window, timeout = options.model_window or USUAL_WINDOW, options.timeout or TIMEOUT
    return prepare(agent, options.model or "", window=window, timeout=timeout)


def _summary(context: Context, chosen: Range, client: Client | OwnAgent | None, options: argparse.Namespace) -> str:
    if options.summary_file:
        return read_summary(options.summary_file)
    if client is None:
        return builtin_summary(context, chosen, options.budget)
    if isinstance(client, OwnAgent):
        where = f"{client.recipient}, through your {client.agent.name} ({client.agent.path})"
    else:
        where = f"{one_line(client.endpoint.model, 80)} at {client.endpoint.destination}"
    sending = f"Sending {plural(len(chosen.rows), 'message')} to {where}. {masking_remark(context, chosen)}"
    print(sending.rstrip(), file=sys.stderr)
    budget = options.budget or default_budget(context, chosen)
    return summary_by_model(context, chosen, budget, client, _reporter(), options.focus or "")


def _reporter() -> Callable[[Writing], None]:
    told: set[int] = set()

    def report(writing: Writing) -> None:
        if not writing.whole and writing.part not in told:
            told.add(writing.part)
            print(f"Part {writing.part}, {writing.share:.0%} done.", file=sys.stderr)

    return report


def read_summary(path: Path) -> str:
    try:
        return (sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise EditError(f"Cannot read the summary in {path}: {cause_of(error)}.") from error
    except UnicodeDecodeError as error:
        raise EditError(f"Cannot read the summary in {path}: it is not UTF-8 text.") from error


def _listed(noun: str, items: Sequence[str]) -> list[str]:
    more = f", and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return [f"It drops {plural(len(items), noun)}: {', '.join(items[:_MOST_LISTED])}{more}."] if items else []
