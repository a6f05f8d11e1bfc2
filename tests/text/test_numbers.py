from inspector.text.numbers import Size, format_money, parse_size


def test_a_size_is_a_count_or_a_share():
    right = {"128k": Size(128_000), "1,000": Size(1000), "62.5%": Size(share=0.625), "100%": Size(share=1)}
    assert {text: parse_size(text) for text in right} == right
    assert [text for text in ("101%", "-5%", "%", "1.0", "0.7", "7k%") if parse_size(text) is not None] == []


def test_money_has_cents_below_a_hundred_dollars():
    amounts = (0, 0.004, 0.42, 99.99, 99.996, 1204.4)
    assert [format_money(each) for each in amounts] == ["~$0.00", "<$0.01", "~$0.42", "~$99.99", "~$100", "~$1,204"]
    assert format_money(12.3, estimated=False) == "$12.30"
