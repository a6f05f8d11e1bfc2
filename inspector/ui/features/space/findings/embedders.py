"""This module lets the user choose the embedder, which turns messages into vectors so that noise can be recognised.

No model is downloaded until the user has agreed.
"""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QProgressDialog

from inspector.findings.noise import model
from inspector.findings.noise.builtin import BUILT_IN
from inspector.model.errors import InspectorError
from inspector.text.wording import plural
from inspector.ui.features.space.findings.noise_controller import NoiseController
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import ask_for_folder, message_box, tell
from inspector.ui.shell.actions import WindowAction
from inspector.ui.shell.window import MainWindow

_STEPS = 1000


def actions(controller: NoiseController) -> list[WindowAction]:
    def choice(name: str, text: str, run: Callable[[MainWindow, NoiseController], object]) -> WindowAction:
        return WindowAction(
            f"embedder-{name}",
            "",
            text,
            lambda w: run(w, controller),
            checked=lambda _: _in_use(controller) == name,
        )

    return [
        choice("built-in", "Use the &Built-in Embedder", lambda *_: controller.use("")),
        choice("hub", "Use the &Multilingual Model…", _from_hub),
        choice("folder", "Use a Model from a F&older…", _from_folder),
    ]


def _in_use(controller: NoiseController) -> str:
    return {BUILT_IN: "built-in", model.DEFAULT_MODEL: "hub"}.get(controller.bank.embedder.name, "folder")


def name_in_use(controller: NoiseController) -> str:
    return {"built-in": "Built-in embedder", "hub": "Multilingual model", "folder": "Your own model"}[
        _in_use(controller)
    ]


def ask_to_forget(window: MainWindow, controller: NoiseController) -> None:
    taught = plural(len(controller.lessons.noise) + len(controller.lessons.not_noise), "message")
    _ask(window, f"Forget the {taught} that you marked as noise or not noise?", "", "Forget", controller.forget)


def _ask(window: MainWindow, question: str, details: str, verb: str, agreed: Callable[[], object]) -> None:
    box = message_box(window, question, details)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: agreed())
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.open()


def _from_hub(window: MainWindow, controller: NoiseController) -> None:
    if not model.is_installed():
        tell(window, model.NEEDS_EXTRA)
    elif model.downloaded(model.DEFAULT_MODEL):
        controller.use(model.DEFAULT_MODEL)
    else:
        details = (
            f"{model.DEFAULT_MODEL} is about {model.DEFAULT_MEGABYTES} MB and comes from Hugging Face. "
            "It runs on this computer, and nothing from your sessions is sent anywhere."
        )
        _ask(window, "Download the multilingual model?", details, "Download", lambda: _download(window, controller))


def _download(window: MainWindow, controller: NoiseController) -> None:
    dialog = QProgressDialog("Downloading the multilingual model…", "Cancel", 0, _STEPS, window, autoReset=False)
    dialog.setWindowTitle("Transcript Inspector")
    job = Job(dialog)

    def failed(error: InspectorError) -> None:
        tell(window, str(error))

    job.progressed.connect(lambda share: dialog.setValue(round(share * _STEPS)))
    job.busy_changed.connect(lambda busy: None if busy else dialog.deleteLater())
    dialog.canceled.connect(job.cancel)
    dialog.rejected.connect(job.cancel)
    name = model.DEFAULT_MODEL
    job.start(lambda progress: model.download(name, progress), lambda _: controller.use(name), failed)
    dialog.show()


def _from_folder(window: MainWindow, controller: NoiseController) -> None:
    if not model.is_installed():
        tell(window, model.NEEDS_EXTRA)
        return
    ask_for_folder(window, "The folder of a sentence-transformers model", Path.home(), controller.use)
