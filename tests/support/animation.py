"""Draw the README's animation of the main job, by working the real window on the demo.

    xvfb-run -s "-screen 0 1920x1200x24" python -m tests.support.animation

Run it with an empty temporary home that has a short path, as the resume line is shown.
"""

import gzip
import json
import re
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton

from inspector.model.session import Address
from inspector.ui.app.application import start_window
from inspector.ui.features.space.panel import SpacePanel
from inspector.ui.kit.jobs import wait_for_workers
from tests.support.opening import DEMO
from tests.support.pictures import FOLDER
from tests.support.window_tour import Tour

_CAPTION_HEIGHT = 52
_INK, _RING = QColor("#1c2430"), QColor("#e8590c")


def placed_demo():
    """Put the demo where Claude Code keeps its sessions, so that it saves as a user's own session does."""
    data = gzip.decompress(DEMO.read_bytes())
    record = next(record for record in map(json.loads, data.splitlines()) if "cwd" in record)
    folder = Path.home() / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", record["cwd"])
    folder.mkdir(parents=True)
    (path := folder / f"{record['sessionId']}.jsonl").write_bytes(data)
    return path


def frame_of(window, caption, ringed=None):
    """Return a picture of the window with a caption below it, and a ring around the widget that is about to be used."""
    picture = QPixmap(window.width(), window.height() + _CAPTION_HEIGHT)
    picture.fill(_INK)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.drawPixmap(0, 0, window.grab())
        if ringed:
            painter.setPen(QPen(_RING, 3))
            painter.drawRoundedRect(QRect(ringed.mapTo(window, QPoint()), ringed.size()).adjusted(-4, -4, 4, 4), 8, 8)
        font = painter.font()
        font.setPixelSize(19)
        painter.setFont(font)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(
            QRect(0, window.height(), window.width(), _CAPTION_HEIGHT), Qt.AlignmentFlag.AlignCenter, caption
        )
    return Image.fromqpixmap(picture).convert("RGB")


def main():
    _, window = start_window()
    window.resize(1120, 700)
    tour, frames = Tour(None, window), []

    def show(seconds, caption, ringed=None):
        tour.settle()
        frames.append((frame_of(window, caption, ringed), round(1000 * seconds)))

    window.opener.open(Address(placed_demo()))
    tour.settle()
    tour.trigger("free-space")
    panel, gauge, size = tour.view.part(SpacePanel), tour.view.gauge, tour.workspace.window
    show(3, "1. Open the session, and read why it is full.", panel.causes)
    for share in (0.7, 0.6, 0.5, 0.4):
        gauge.target_chosen.emit(round(share * size))
        show(2 if share == 0.4 else 0.7, "2. Choose a size. The plan shows what would go.", gauge)
    show(1.5, "3. Free the space. The agent can read back what was cut.", panel.free_button)
    panel.free_button.click()
    tour.settle()
    save = next(
        each for each in window.findChildren(QAbstractButton) if each.isVisible() and each.text() == "Save and resume"
    )
    show(2.5, "4. Save a copy. The original is never changed.", save)
    save.click()
    show(4, "5. Paste the copied line, and the agent carries on.")

    pictures, durations = zip(*frames, strict=True)
    # One palette for all the frames keeps the background from flickering.
    every = Image.new("RGB", (pictures[0].width, pictures[0].height * len(pictures)))
    for at, picture in enumerate(pictures):
        every.paste(picture, (0, at * picture.height))
    palette = every.quantize(255, Image.Quantize.FASTOCTREE)
    first, *others = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(FOLDER / "main-job.gif", save_all=True, append_images=others, duration=durations, loop=0)
    wait_for_workers(seconds=5)


if __name__ == "__main__":
    main()
