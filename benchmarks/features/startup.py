"""Runs the real command, and prints the clock when its window first paints a frame, and a later frame."""

import gc
import os
import statistics
import subprocess
import sys
import time
from typing import Any

from app.cli import main, set_up_libraries


def startup_s(*arguments: object) -> tuple[float, float]:
    """Seconds from the command to the first picture, and to a moving one: medians of five starts."""
    firsts, movings = [], []
    for _ in range(5):
        started = time.time()
        first, moving = subprocess.check_output(
            [sys.executable, "-m", __name__, *map(str, arguments)]
        ).split()
        firsts.append(float(first) - started)
        movings.append(float(moving) - started)
    return statistics.median(firsts), statistics.median(movings)


def _watch_the_view() -> None:
    from app.window.view import VideoView

    paint, painted_at = VideoView.paintEvent, []

    def paint_and_report(view: VideoView, event: Any) -> None:
        paint(view, event)
        if view.scene is not None:
            painted_at.append(time.time())
            if view.scene.frame.index > 0:
                print(painted_at[0], painted_at[-1], flush=True)
                os._exit(0)

    VideoView.paintEvent = paint_and_report  # type: ignore[method-assign, assignment]


if __name__ == "__main__":
    set_up_libraries(training=False)
    gc.disable()  # as the command does before it imports the window
    _watch_the_view()
    main()
