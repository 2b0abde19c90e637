"""Uses the window at random, and reports errors, stalls and memory. Needs Linux and a display."""

import logging
import os
import random
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from app.cli import set_up_libraries
from app.request import Request
from app.theme import apply_theme
from app.window.main import MainWindow
from benchmarks.common import data_parser, print_table
from benchmarks.window import playing, wait

_ROWS = 10
_HEADER = ["Minutes", "Actions", "Memory MB", "Threads", "Longest action ms", "Errors"]


class Errors(logging.Handler):
    """Every failure is logged where it is put into words."""

    def __init__(self) -> None:
        super().__init__()
        self.count = 0

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self.count += 1
            print(self.format(record), file=sys.stderr)


def resident_mb() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def moves(window: MainWindow, sources: list[str], chance: random.Random) -> list[Callable[[], object]]:
    """What a user might do. A move that is listed twice is made twice as often."""
    (record,) = (found for found in window.findChildren(QAction) if found.text() == "Record")

    def all_on() -> None:
        for panel in window.panels.values():
            if not panel.toggle.isChecked():
                panel.toggle.trigger()

    def choose_face() -> None:
        if (scene := window.view.scene) and scene.frame.color_rgb is not None:
            x, y = (chance.uniform(0, side - 60) for side in scene.frame.size_wh)
            window.view.tool.drag(scene.frame, (x, y), (x + 50, y + 60))

    return [
        all_on,
        all_on,
        choose_face,
        record.trigger,
        lambda: chance.choice(list(window.panels.values())).toggle.trigger(),
        lambda: window.show_panel(chance.choice([*window.panels, "performance"])),
        lambda: window.player.open(chance.choice(sources)),
        lambda: window.transport.seek(chance.uniform(0, 15)),
        lambda: window.controls.look.setCurrentIndex(chance.randrange(window.controls.look.count())),
        window.controls.mirror.trigger,
    ]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--pause", type=float, default=2, help="the mean seconds between actions")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    set_up_libraries(training=False)
    errors, log = Errors(), logging.getLogger("kinesight")
    log.addHandler(errors)
    log.setLevel(logging.DEBUG)
    sys.excepthook = lambda _, error, __: log.debug("failure", exc_info=error)
    apply_theme(QApplication(sys.argv[:1]))
    files = ("faces/david/video.mp4", "vehicles/videos/motorway-overpass.mp4", "depth/oni/kinect_test.oni")
    sources = ["demo"] * len(files) + [str(arguments.data / file) for file in files]
    chance, rows, actions = random.Random(arguments.seed), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_CONFIG_HOME=scratch, XDG_DATA_HOME=scratch, XDG_VIDEOS_DIR=f"{scratch}/videos")
        with playing(Request("demo", models=("gesturer", "signs", "vehicles"))) as (window, _):
            window.settings.setValue("loop", True)
            possible, started = moves(window, sources, chance), time.monotonic()
            for row in range(1, _ROWS + 1):
                minutes, longest_s = arguments.minutes * row / _ROWS, 0.0
                while time.monotonic() < started + 60 * minutes:
                    began = time.monotonic()
                    chance.choice(possible)()
                    longest_s, actions = max(longest_s, time.monotonic() - began), actions + 1
                    wait(chance.expovariate(1 / arguments.pause))
                for old in sorted(Path(scratch).glob("videos/*/*"))[:-2]:
                    shutil.rmtree(old)
                figures = [resident_mb(), threading.active_count(), round(1000 * longest_s), errors.count]
                rows.append([f"{minutes:g}", actions, *figures])
    print_table(_HEADER, rows)


if __name__ == "__main__":
    main()
