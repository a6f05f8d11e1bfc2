"""This module places and words the cards for outputs that the user's policy cleared inside its agent.

A clear has no divider row, so its card is no line of the list. It is painted at the foot of an existing line.
"""

from inspector.context.receipts import Receipt, receipt
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.model.session import Action, Author
from inspector.text.wording import plural
from inspector.ui.session.outline import Outline


def clears_by_line(outline: Outline) -> dict[int, list[int]]:
    """Return the numbers of the policy's clears, by the last line that shows or holds a row of each.

    Clears that end in the same line, as in a folded turn, share one card. A clear whose rows are all hidden has none.
    """
    found: dict[int, list[int]] = {}
    for number, cut in outline.context.cuts.items():
        is_by_policy = cut.action is Action.CLEAR and cut.author is Author.USER and cut.automatic
        if is_by_policy and (line := int(outline.lines[list(cut.rows)].max(initial=-1))) >= 0:
            found.setdefault(line, []).append(number)
    return found


def cleared_rows(context: Context, numbers: list[int]) -> list[int]:
    """Return each row that these cuts cleared once, although a later run may have shortened its stub again."""
    return sorted({row for number in numbers for row in context.cuts[number].rows})


def clear_receipt(context: Context, numbers: list[int]) -> Receipt:
    """Return the words on the card for these clears. A card for several runs gives no sizes, as each has its own."""
    rows, facts = cleared_rows(context, numbers), receipt(context, context.cuts[numbers[0]])
    what = f"{plural(len(rows), 'output' if (context.kinds[rows] == Kind.TOOL_RESULT).all() else 'message')} cleared"
    if len(numbers) > 1:
        return Receipt(f"{what} in {plural(len(numbers), 'run')}", "", facts.who)
    return facts._replace(what=what)
