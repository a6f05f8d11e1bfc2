import pytest

from inspector.tools.output import LINE_NUMBER, bad_status, opening, unwrap


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Exit code: 2\nWall time: 0.1 seconds\nOutput:\nhello", True),
        ("Command: cat <<E\nhello\nE\nChunk ID: a1\nProcess exited with code 0\nOutput:\nhello", False),
        ('{"output":"hello","metadata":{"exit_code":1}}', True),
        ("hello", False),
    ],
)
def test_every_reader_of_a_wrapper_agrees(output, failed):
    assert unwrap(output) == ("hello", failed)
    assert opening(output) == "hello"
    assert bool(bad_status(output)) is failed


def test_line_numbers_go_and_times_stay():
    assert LINE_NUMBER.sub("", "  1→a\n2\tb\n003| c\n4: d\n5:e\n12:30 f") == "a\nb\nc\nd\ne\n12:30 f"
    assert (opening(" 1→a\n 2→b"), opening("197:found")) == ("a\nb", "197:found")
