"""A seeded sample of what tests/benchmarks/fuzz.py tries at length."""

from random import Random

import pytest

from inspector.formats import registry
from inspector.formats.agents.claude_code import reader
from inspector.model.errors import ReadError
from tests.support.built import BUILT
from tests.support.damage import damage, seeds, use
from tests.support.opening import opened

CASES = 12


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return dict(seeds(tmp_path_factory.mktemp("originals")))


@pytest.mark.parametrize("name", registry.NAMES)
def test_only_our_own_error_escapes(name, originals, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "UNFORESEEN", ())
    paths, usable = [path for key, path in originals.items() if key.startswith(name)], 0
    for case in range(CASES * len(paths)):
        random = Random(f"{name} {case}")
        damage(paths[case % len(paths)], tmp_path / "damaged", random)
        usable += bool(use(tmp_path / "damaged", tmp_path, random))
    # Damage that always stopped a file from opening would test little.
    assert usable > CASES * len(paths) / 4


def test_a_fault_in_a_reader_is_still_one_sentence_without_the_sessions_text(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "lay_out", lambda *_: {}["a secret"])
    BUILT["claude-code/built"](tmp_path / "session")
    with pytest.raises(ReadError, match=r"^Cannot open session: [\w ]+ did not foresee \(KeyError\)\.$"):
        opened(tmp_path / "session")
