"""Draw the manual's pictures.

    QT_SCALE_FACTOR=1.5 xvfb-run -s "-screen 0 1920x1200x24" python -m tests.support.pictures

Run it with a temporary home whose `.claude/projects` has some long sessions. Only their figures are shown.
"""

from pathlib import Path

from PIL import Image
from PySide6.QtWidgets import QLineEdit

from inspector.ui.app.application import start_window
from inspector.ui.features.delivering.converting import ContinueDialog
from inspector.ui.kit.jobs import wait_for_workers
from tests.support.window_tour import Tour

FOLDER = Path(__file__).parents[2] / "docs" / "pictures"


def keep(widget, name):
    Image.fromqpixmap(widget.grab()).convert("RGB").save(FOLDER / f"{name}.png", optimize=True)


def main():
    _, window = start_window()
    window.resize(1280, 800)
    tour = Tour(None, window)

    def press(text):
        tour.press(text)
        tour.settle()

    tour.settle()
    press("Where to compact")
    page = window.page

    def keep_without_titles(name):
        chosen = page.tiles.chosen
        page.tiles.show_tiles([tile._replace(title=f"Session {at}") for at, tile in enumerate(page.tiles.tiles, 1)])
        page.tiles.show_choice(chosen)
        keep(page, name)

    keep_without_titles("threshold")
    page.plots.moved.emit(page.plots.picture.thresholds.index(160_000))
    press("Our compaction")
    keep_without_titles("our-compaction")
    window.close_page(page)

    tour.trigger("demo", "drop-old-work")
    keep(window, "turns")
    tour.trigger("cancel", "free-space")
    keep(window, "fit")
    tour.trigger("cancel", "lost")
    press("Bring These Back")
    keep(window, "lost")

    tour.trigger("cancel", "continue_codex")
    dialog = tour.dialog(ContinueDialog)
    next(field for field in dialog.findChildren(QLineEdit) if "/" in field.text()).setText("/srv")
    tour.settle()
    keep(dialog, "continue")
    dialog.reject()

    tour.trigger("close", "stuck-demo")
    window.resize(1280, 640)
    press("Find the cause")
    keep(window, "doctor")
    wait_for_workers(seconds=5)


if __name__ == "__main__":
    main()
