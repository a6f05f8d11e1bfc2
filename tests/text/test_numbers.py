from inspector.text.numbers import Size, parse_size


def test_a_size_is_a_count_or_a_share():
    right = {"128k": Size(128_000), "1,000": Size(1000), "62.5%": Size(share=0.625), "100%": Size(share=1)}
    assert {text: parse_size(text) for text in right} == right
    assert [text for text in ("101%", "-5%", "%", "1.0", "0.7", "7k%") if parse_size(text) is not None] == []
