"""The quick searches find what the plain ones do."""

from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.findings.secrets import scanner
from inspector.text import names
from inspector.text.hints import _CHUNK, hinted_matches

WORDS = "pass password PWD secret token Key api_ apiKey access- private_ refresh auth orization sshpass mysql mariadb"
WORDS += " credential cookie Bearer is -p - -- = : :// @ \" ' İ src/cart.py total_price Zx9Qw8Er7Ty6"
WORDS += " DB_PASS PASSWORD SECRET TOKEN APIKEY PRIVATE_KEY ACCESS_KEY"
KEYS = [opening + "Zx9Qw8Er7Ty6" * 4 for opening in ("sk-", "AIza", "1//0", "ya29.", "ghs_", "glpat-", "hf_")]
TEXTS = st.lists(st.sampled_from([*WORDS.split(), *KEYS, " ", " ", "\n", ": ", "=Zx9Qw8Er7Ty6 "]), max_size=30).map(
    "".join
)


HINTED = [
    *scanner._ANNOUNCED,
    (scanner._SHAPE, scanner._SHAPE_OPENINGS),
    (names._LABELLED_AS_SECRET, names._HINTS_OF_A_SECRET),
]


@given(TEXTS, st.sampled_from([100, _CHUNK - 20, _CHUNK - 2]))
def test_the_hints_of_each_pattern_find_all_its_matches(text, padding):
    text = "x " * (padding // 2) + text
    for (pattern, _), found in zip(HINTED, hinted_matches(text, *HINTED), strict=True):
        assert [match.span() for match in found] == [match.span() for match in pattern.finditer(text)]


@settings(deadline=None)
@given(st.lists(TEXTS, max_size=4))
def test_texts_that_are_scanned_together_keep_their_own_secrets(texts):
    assert scanner.secrets_in_each(texts) == [scanner.secrets_in(text) for text in texts]


@given(TEXTS)
def test_a_name_of_a_text_without_values_is_among_its_possible_names(text):
    text = names.without_values(text.replace("\\", ""))
    if text == names.without_values(text):
        assert set(names.names_in(text)) <= names.possible_names_in(text)
