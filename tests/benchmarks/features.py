"""Time each feature through the real window. Run it on a display, or under `xvfb-run`:

    python -m tests.benchmarks.features session FILE   every feature on a copy of one session
    python -m tests.benchmarks.features all FOLDER     the start page and its search, with an empty cache

Each line gives a step's delay until no job is running, as elapsed time and as CPU time of the window's process.
`stall` is the most CPU time that the window's thread spent without returning to its event loop. `held` also counts
the other threads during that time, so it shows a worker that keeps Python's lock; a busy machine inflates it.
The CPU time includes this benchmark's own polling.
"""

import shutil
import sys
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.window import Bench, temporary_home


class Stopwatch(Bench):
    def __init__(self):
        self._clocks, self._longest = (time.thread_time(), time.process_time()), (0.0, 0.0)
        super().__init__()
        self.window.activateWindow()  # As if the user were working in it.
        print(f"{'':34}elapsed     CPU   stall    held (ms)")

    def _tick(self):
        before, self._clocks = self._clocks, (time.thread_time(), time.process_time())
        spent = (now - then for now, then in zip(self._clocks, before, strict=True))
        self._longest = tuple(map(max, self._longest, spent))

    def time(self, name, step=lambda: None, done=None):
        """Take a step, wait until `done` or else until no job is running, and print what that took."""
        self._tick()
        self._longest, start, used = (0.0, 0.0), time.perf_counter(), time.process_time()
        step()
        self.until(done) if done else self.settle()
        self._tick()
        figures = time.perf_counter() - start, time.process_time() - used, *self._longest
        print(f"{name:33}" + "".join(f"{1000 * each:8.0f}" for each in figures), flush=True)

    def run(self, name, action):
        """Time a menu entry, if this session offers it."""
        offered = self.window.commands[action].isEnabled()
        if offered:
            self.time(name, partial(self.window.run, action))
        return offered


def look_around(watch, view):
    from inspector.ui.features.search.bar import SearchBar
    from inspector.ui.features.space.panel import SpacePanel

    for shown_as in ("reading", "messages", "turns"):
        watch.time(f"show as {shown_as}", partial(view.show_as, shown_as))
    middle = view.transcript.rows.rowCount() // 2
    for name in ("unfold a turn", "fold it"):
        watch.time(name, partial(view.transcript.toggle_heading, middle))
    space = view.part(SpacePanel)
    watch.time("Free space: first plan", partial(view.show_panel, space), lambda: not space.offer.is_waiting)
    watch.time("  its causes and findings")
    for at in range(view.panels.count())[::-1]:
        watch.time(f"panel: {view.panels.tabText(at)}", partial(view.show_panel, view.panels.widget(at)))
    watch.run("open Find", "find")
    field = view.part(SearchBar).field
    for text in ("error", "e", "zyxwv", ""):
        watch.time(f"  find {text!r}", partial(field.setText, text))
    view.part(SearchBar).hide()
    watch.run("the doctor", "doctor")
    view.workspace.cancel()


def apply_undo_redo(watch, workspace):
    if workspace.proposal and workspace.proposal.edits:
        before, after = workspace.context.states, workspace.proposal.after.states
        watch.time(f"  apply ({(before != after[: len(before)]).sum():,} rows)", workspace.apply)
        for step in (workspace.undo, workspace.redo, workspace.undo):
            watch.time(f"  {step.__name__}", step)


def cut(watch, view):
    from inspector.ui.features.space.panel import SpacePanel

    workspace, panel = view.workspace, view.part(SpacePanel)
    view.show_panel(panel)
    for at in range(panel.choice.count())[::-1]:

        def choose(at=at):
            panel.choice.setCurrentIndex(at)
            if panel.preview_button.isVisible():
                panel.preview_button.click()

        watch.time(f"Free space: {panel.choice.itemText(at)[:20]}", choose)
    apply_undo_redo(watch, workspace)
    view.show_panel(view.detail)
    for shown_as in ("messages", "turns"):
        view.show_as(shown_as)
        for mode in workspace.modes:

            def select(mode=mode):
                workspace.set_mode(mode.key)
                workspace.select(workspace.context.sent[1:-4], reveal=True)

            watch.time(f"{mode.key} nearly all {shown_as}", select)
            apply_undo_redo(watch, workspace)
            workspace.cancel()


def get_back(watch, view):
    from inspector.ui.features.lost.returns import Returns

    if watch.run("What was lost", "lost"):
        returns = view.part(Returns)
        watch.time("undo the compaction", lambda: returns.undo_compaction(returns.current_compaction))
        apply_undo_redo(watch, view.workspace)
        view.workspace.cancel()


def deliver(watch, view):
    from PySide6.QtWidgets import QApplication

    workspace = view.workspace
    workspace.set_mode("snip")
    workspace.select(workspace.context.sent[1 : len(workspace.context.sent) // 2])
    watch.settle()
    workspace.apply()
    watch.time("follow: read again", partial(watch.window.run, "reload"))
    other = "continue_codex" if workspace.document.session.format == "pi" else "continue_pi"
    for action in ("export_markdown", "export_openai", other, "save"):
        if watch.run(f"{action}: dialog", action):
            dialog = QApplication.activeModalWidget()
            if dialog.write_button.isEnabled():
                watch.time("  write", dialog.write_button.click)
            if left := QApplication.activeModalWidget():
                watch.time("  close", left.reject)


def session(original):
    """A log is opened without its last line, which is then appended as its agent would."""
    from inspector.ui.features.follow import Follower

    path, last_line = Path(shutil.copy(original, Path.home())), b""
    if path.suffix == ".jsonl":
        *lines, last_line = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(lines))
    watch = Stopwatch()
    window = watch.window
    watch.time("open", partial(window.opener.open_files, [str(path)]), lambda: window.view)
    watch.time("  add the features", done=lambda: "follow" in window.commands)
    watch.time("  finish in the background")
    view = window.view
    context = view.workspace.context
    print(f"{context.session.agent}: {len(context.order):,} rows, {len(context.sent):,} of them in the context")
    with path.open("ab") as file:
        file.write(last_line)
    watch.time("follow: a new line", view.part(Follower).check)
    for steps in (look_around, cut, get_back, deliver):
        steps(watch, view)


def all_sessions(folder):
    from inspector.storage import cache_folder

    watch = Stopwatch()
    window = watch.window
    from inspector.ui.features.all_sessions.page import AllSessions

    def page():
        return window.findChild(AllSessions)

    def has_figures():
        return page() and "tokens" in page().totals.text()

    watch.time("first figures", partial(window.places.set_folders, [folder.absolute()]), has_figures)
    watch.time("all figures", done=lambda: not page().reading.job.busy)
    print(page().totals.text())
    shutil.rmtree(cache_folder(), ignore_errors=True)
    page().search.setText("error")
    watch.time("first hits of a common word", page().search.returnPressed.emit, lambda: page().results.list.lines)
    watch.time("all hits", done=lambda: not page().results.looking.job.busy)
    print(page().results.status.text())


if __name__ == "__main__":
    with temporary_home():
        match sys.argv[1:]:
            case ["session", file]:
                session(Path(file))
            case ["all", folder]:
                all_sessions(Path(folder))
            case _:
                sys.exit(__doc__)
