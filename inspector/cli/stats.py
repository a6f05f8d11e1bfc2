"""The `stats` command shows how full a session's context is, and what fills it."""

import argparse

from inspector.cli.opening import open_document
from inspector.cli.options import add_file_options
from inspector.cli.printing import print_json, say
from inspector.context.overhead import KIND_TITLES
from inspector.document.document import Document
from inspector.operations.facts.stats import CONVERSATION, Stats, part_names, stats_of
from inspector.text.failures import failed_requests
from inspector.text.misses import CAUSE_NAMES
from inspector.text.numbers import format_estimate, format_money, format_tokens
from inspector.text.wording import one_line, plural

_BAR = 30
_MOST_NAMES = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser)


def run(options: argparse.Namespace) -> None:
    document = open_document(options)
    stats = stats_of(document, options.preset)
    if options.json:
        print_json(stats)
    else:
        _describe(document, stats)


def _describe_misses(stats: Stats) -> None:
    if stats.cache_misses:
        say("\nCache misses, and the extra that they cost")
    for cause, name in CAUSE_NAMES.items():
        if misses := [miss for miss in stats.cache_misses if miss.cause is cause]:
            tokens, cost = sum(miss.tokens for miss in misses), sum(miss.cost or 0 for miss in misses)
            price = format_money(cost) if cost else ""
            say(f"  {name:<32}{len(misses):>4}× {format_tokens(tokens):>6} {price:>8}".rstrip())


def _describe(document: Document, stats: Stats) -> None:
    agent, total, line = document.session.agent, stats.context_tokens, stats.compacts_at
    say(" · ".join(one_line(part) for part in (stats.title, agent, stats.model) if part))
    if failed := failed_requests(document.session):
        say(f"\n{failed}\n`doctor` looks for the cause.")
    share = total / stats.window
    say(f"\n{format_estimate(total)} of {format_tokens(stats.window)} ({share:.0%}); window {document.window.reason}")
    if line and stats.running_sum is not None:
        when = f"when the tokens of its calls add up to {format_tokens(line)}"
        say(f"{agent} compacts {when}. That running sum is {format_estimate(stats.running_sum)} now.\n")
    else:
        ours = f"Your policy runs at {format_tokens(stats.policy_runs_at)}.\n" if stats.policy_runs_at else ""
        say((f"{agent} compacts at {format_estimate(line)}.\n" if line else "") + ours)
    names = part_names(document.context)
    for key, tokens in stats.parts.items():
        if tokens:
            bar = "#" * round(_BAR * max(tokens, 0) / max(total, tokens, 1))
            say(f"  {names[key]:<27}{format_estimate(tokens):>7}  {bar}".rstrip())
    _describe_overhead(stats)
    _describe_misses(stats)
    facts = [plural(stats.rows, "row"), plural(stats.calls, "call"), plural(stats.compactions, "compaction")]
    facts.append(f"largest call {format_tokens(stats.peak_tokens)}" if stats.peak_tokens else "no usage reported")
    say("\n" + ", ".join(facts))


def _describe_overhead(stats: Stats) -> None:
    fixed = [entry for entry in stats.overhead if entry.name != CONVERSATION]
    if not any(entry.name for entry in fixed):
        return
    say(f"\nFixed overhead of the first call: {format_estimate(sum(entry.tokens for entry in fixed))}")
    for kind, title in KIND_TITLES.items():
        if entries := [entry for entry in fixed if entry.kind is kind]:
            names = [f"{one_line(each.name, 40)} {format_estimate(each.tokens)}" for each in entries if each.name]
            if len(names) > _MOST_NAMES:
                names[_MOST_NAMES:] = [f"{len(names) - _MOST_NAMES:,} more"]
            tokens = format_estimate(sum(entry.tokens for entry in entries))
            say(f"  {title:<27}{tokens:>7}  {', '.join(names)}".rstrip())
