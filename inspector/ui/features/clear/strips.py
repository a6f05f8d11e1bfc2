"""Which outputs to clear, and the output budget."""

from PySide6.QtWidgets import QComboBox

from inspector.context.deeds import tool_of
from inspector.operations import requests
from inspector.operations.queries import KEEP_RESULTS, LIMIT_CHARACTERS, PREVIEW_CHARACTERS, tool_sizes
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, check_box, column, label, named, row, sentence
from inspector.ui.session.planning import Strip
from inspector.ui.session.workspace import Workspace

_LARGE_TOKENS = 2000
_MARGINS = (14, 5, 12, 5)


class ClearStrip(Strip):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Clear outputs")
        self.tool = named(QComboBox(), "Tool")
        self.tool.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.tool.setMinimumContentsLength(14)
        self.larger = NumberBox("Only outputs of more tokens than", 0, 999_999, 500)
        self.keep = NumberBox("Newest outputs to keep", KEEP_RESULTS, 9999)
        self.arguments = check_box(
            "Bulky calls", "A call with long arguments, such as a written file, goes whole and leaves a note"
        )
        self.images = check_box("Your older images", "Those that you gave before your latest request")
        self.errors = check_box("Errors", "The output of calls that failed; a stub keeps the line that says so")
        self.names = check_box("Keep names in stubs", "Paths and symbols that would be nowhere else", checked=True)
        which = sentence(
            "Clear outputs of {tool} over {size} tokens, except the newest {count}",
            tool=self.tool,
            size=self.larger,
            count=self.keep,
        )
        extras = row(label("Also"), self.errors, self.arguments, self.images, STRETCH, self.names, spacing=16)
        self.setLayout(column(row(*which, STRETCH), extras, margins=_MARGINS, spacing=4))
        numbers = (self.tool.activated, self.larger.valueChanged, self.keep.valueChanged)
        for signal in (*numbers, self.arguments.toggled, self.images.toggled, self.errors.toggled, self.names.toggled):
            signal.connect(self.replan)

    def by_age(self) -> None:
        self._fill(larger=0, keep=self.keep.value() or KEEP_RESULTS)
        self.open(self.keep)

    def by_tool(self) -> None:
        """Open on the tool of the message being read, or else on the one whose outputs are largest."""
        self._fill(larger=0, keep=self.keep.value())
        workspace = self.workspace
        reading = workspace.current is not None and workspace.shown is workspace.context
        found = self.tool.findData(tool_of(workspace.context, workspace.current or 0)) if reading else -1
        self.tool.setCurrentIndex(found if found > 0 else min(1, self.tool.count() - 1))
        self.open(self.tool)

    def by_size(self) -> None:
        self._fill(larger=self.larger.value() or _LARGE_TOKENS, keep=self.keep.value())
        self.open(self.larger)

    def _fill(self, larger: int, keep: int) -> None:
        self.tool.clear()
        self.tool.addItem("every tool", None)
        for tool, tokens in tool_sizes(self.workspace.context).items():
            self.tool.addItem(f"{one_line(tool.rpartition('__')[2], 30)}  {format_estimate(tokens)}", tool)
        self.larger.setValue(larger)
        self.keep.setValue(keep)

    def request(self) -> requests.ClearOld:
        tool = self.tool.currentData()
        return requests.ClearOld(
            keep_results=self.keep.value(),
            tools=(tool,) if tool else (),
            larger_than=self.larger.value(),
            arguments=self.arguments.isChecked(),
            images=self.images.isChecked(),
            errors=self.errors.isChecked(),
            keep_names=self.names.isChecked(),
        )


class BudgetStrip(Strip):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Output budget")
        self.limit = NumberBox("Most characters in an output", LIMIT_CHARACTERS, 9_999_999, 5000)
        self.preview = NumberBox("Characters in a preview", PREVIEW_CHARACTERS, 999_999, 500)
        words = sentence(
            "Cut each output over {most} characters to a preview of {kept}", most=self.limit, kept=self.preview
        )
        self.setLayout(row(*words, STRETCH, margins=_MARGINS))
        self.limit.valueChanged.connect(self.replan)
        self.preview.valueChanged.connect(self.replan)

    def request(self) -> requests.CutOversized:
        return requests.CutOversized(self.limit.value(), self.preview.value())
