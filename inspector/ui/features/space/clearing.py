"""This module holds the Free space methods that clear old outputs, shorten huge outputs and drop thinking."""

from PySide6.QtWidgets import QComboBox

from inspector.operations import requests
from inspector.operations.queries import KEEP_RESULTS, LIMIT_CHARACTERS, PREVIEW_CHARACTERS, tool_sizes
from inspector.text.numbers import format_estimate
from inspector.text.wording import one_line
from inspector.ui.features.space.offer import MARGINS, RequestMethod, SpaceOffer
from inspector.ui.kit.number_box import NumberBox
from inspector.ui.kit.widgets import STRETCH, check_box, column, label, named, row, sentence


class OldOutputs(RequestMethod):
    """`OldOutputs` is the Free space method that replaces older tool outputs by stubs."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        self.tool = named(QComboBox(), "Tool")
        self.tool.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.tool.setMinimumContentsLength(14)
        self.larger = NumberBox("Only outputs of more tokens than", 0, 999_999, 500)
        self.keep = NumberBox("Newest outputs to keep", KEEP_RESULTS, 9999)
        self.errors = check_box("Also errors", "The output of calls that failed; a stub keeps the line that says so")
        self.arguments = check_box(
            "Also bulky calls", "A call with long arguments, such as a written file, goes whole and leaves a note"
        )
        self.images = check_box("Also your older images", "Those that you gave before your latest request")
        self.names = check_box(
            "Keep names in stubs",
            "Paths and symbols that would be nowhere else. This holds for a clear by hand too.",
            checked=self.workspace.keeps_names,
        )
        lines = (
            sentence("Clear the outputs of {tool}", tool=self.tool),
            sentence("that are over {size} tokens,", size=self.larger),
            sentence("except the newest {count}", count=self.keep),
        )
        boxes = (self.errors, self.arguments, self.images, self.names)
        self.setLayout(column(*(row(*line, STRETCH) for line in lines), *boxes, self.outcome, STRETCH, margins=MARGINS))
        self.setFocusProxy(self.keep)
        self.names.toggled.connect(self._keep_names)
        numbers = (self.tool.activated, self.larger.valueChanged, self.keep.valueChanged)
        for signal in (*numbers, *(box.toggled for box in boxes)):
            signal.connect(self.follow_controls)

    def _keep_names(self, is_wanted: bool) -> None:
        self.workspace.keeps_names = is_wanted

    def start(self) -> None:
        chosen = self.tool.currentData()
        self.tool.clear()
        self.tool.addItem("every tool", None)
        sizes = tool_sizes(self.workspace.context)
        # A chosen tool stays when its outputs are gone, or the same button would go on to clear all the others.
        for tool, tokens in (sizes if chosen is None else {**sizes, chosen: sizes.get(chosen, 0)}).items():
            self.tool.addItem(f"{one_line(tool.rpartition('__')[2], 30)}  {format_estimate(tokens)}", tool)
        self.tool.setCurrentIndex(max(0, self.tool.findData(chosen)))
        super().start()

    def request(self) -> requests.ClearOld:
        tool = self.tool.currentData()
        return requests.ClearOld(
            keep_results=self.keep.value(),
            tools=(tool,) if tool else (),
            larger_than=self.larger.value(),
            arguments=self.arguments.isChecked(),
            images=self.images.isChecked(),
            errors=self.errors.isChecked(),
            keep_names=self.workspace.keeps_names,
        )


class HugeOutputs(RequestMethod):
    """`HugeOutputs` is the Free space method that cuts each very long tool output down to a preview."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        self.limit = NumberBox("Most characters in an output", LIMIT_CHARACTERS, 9_999_999, 5000)
        self.preview = NumberBox("Characters in a preview", PREVIEW_CHARACTERS, 999_999, 500)
        lines = (
            sentence("Cut each output over {most} characters", most=self.limit),
            sentence("to a preview of {kept}", kept=self.preview),
        )
        self.setLayout(column(*(row(*line, STRETCH) for line in lines), self.outcome, STRETCH, margins=MARGINS))
        self.setFocusProxy(self.limit)
        self.limit.valueChanged.connect(self.follow_controls)
        self.preview.valueChanged.connect(self.follow_controls)

    def request(self) -> requests.CutOversized:
        return requests.CutOversized(self.limit.value(), self.preview.value())


class Thinking(RequestMethod):
    """`Thinking` is the Free space method that drops the model's earlier thinking."""

    def __init__(self, offer: SpaceOffer) -> None:
        super().__init__(offer)
        about = label("Drop the model's earlier thinking. Its calls and answers stay.", wrap=True)
        self.setLayout(column(about, self.outcome, STRETCH, margins=MARGINS))

    def request(self) -> requests.DropThinking:
        return requests.DropThinking()
