"""The fields of the results are exactly the keys that the manual gives for the JSON."""

import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from msgspec import Struct

from inspector.operations import results
from inspector.operations.facts import findings, lost, rows, search, stats, turns

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"
RESULTS = {
    "`stats`": stats.Stats,
    "`list`, `context`": rows.RowFacts,
    "`turns`": turns.TurnFacts,
    "`search`": search.SessionFound,
    "`findings`": findings.FindingFacts,
    "`lost`": lost.LostFacts,
    "`lost --prompt`": lost.LostPrompt,
    "any edit": results.EditResult,
    "`fit` adds": results.FitDetails,
    "`snip --why` adds": results.SnipDetails,
    "`compress` adds": results.CompressDetails,
    "`restore` adds": results.RestoreDetails,
    "`doctor` adds": results.DoctorDetails,
    "`convert` adds": results.ConversionDetails,
}


def documented(heading, first_cell):
    """The keys in one row of the table with this heading. What stands in brackets only explains them."""
    table = MANUAL.read_text("utf-8").partition(f"| {heading} | Keys |")[2].partition("\n\n")[0]
    (keys,) = re.findall(rf"^\| {re.escape(first_cell)} \| (.*) \|$", table, re.MULTILINE)
    return sorted(re.findall(r"`(\w+)`", re.sub(r"\((?:[^()]|\([^()]*\))*\)", "", keys)))


def inner_results(result):
    for key, annotation in get_type_hints(result).items():
        for inner in (annotation, *get_args(annotation)):
            if isinstance(inner, type) and issubclass(inner, Struct):
                yield key, inner


INNER = [each for result in RESULTS.values() for each in inner_results(result)]


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_has_the_documented_keys(name):
    assert documented("Of", name) == sorted(RESULTS[name].__struct_fields__)


@pytest.mark.parametrize(("key", "result"), INNER)
def test_so_has_each_object_inside_one(key, result):
    assert documented("Inside", "a fit's `steps`" if key == "steps" else f"`{key}`") == sorted(result.__struct_fields__)


def test_no_result_is_left_out_of_these_tests():
    modules = (results, findings, lost, rows, search, stats, turns)
    defined = {each for each in Struct.__subclasses__() if each.__module__ in {module.__name__ for module in modules}}
    assert defined == {*RESULTS.values(), *(result for _, result in INNER), results.OwnEstimate}
    assert set(results.OwnEstimate.__struct_fields__) < set(results.EditResult.__struct_fields__)
