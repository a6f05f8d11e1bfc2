"""The quick searches find what the plain ones do."""

from hypothesis import given
from hypothesis import strategies as st

from inspector.findings.secrets import scanner
from inspector.text import names
from inspector.text.hints import hinted_matches

WORDS = "pass password PWD secret token Key api_ apiKey access- private_ refresh auth orization sshpass mysql mariadb"
WORDS += " credential cookie Bearer is -p - -- = : :// @ \" ' İ src/cart.py total_price Zx9Qw8Er7Ty6"
TEXTS = st.lists(st.sampled_from([*WORDS.split(), " ", " ", "\n", ": ", "=Zx9Qw8Er7Ty6 "]), max_size=30).map("".join)


@given(TEXTS)
def test_the_hints_of_each_pattern_find_all_its_matches(text):
    for pattern, hints in (scanner._LABELLED, scanner._LABELS), (names._LABELLED_AS_SECRET, names._HINTS_OF_A_SECRET):
        found = [match.span() for match in hinted_matches(pattern, text, hints)]
        assert found == [match.span() for match in pattern.finditer(text)]


@given(TEXTS)
def test_the_wanted_names_of_a_text_are_among_its_names(text):
    every = list(names.names_in(text))
    assert set(names.names_among(text, {*every[::2], "password", "absent_name"})) == set(every[::2])
