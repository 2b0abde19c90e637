import json
import os
import subprocess
import time

import av
import numpy as np
import pytest

from pipeline.sessions.export import SUFFIXES
from pipeline.sessions.export.run import export_session
from pipeline.sessions.labels import Label, LabelBook
from pipeline.sessions.session import open_session
from tests.app.conftest import COMMAND
from tests.media import write_video
from tests.pipeline.sessions.scripted import Faces, Scripted, numbers, record, replay, steady
from tests.systems import needs_linux, program
from tests.waiting import wait_until


def test_a_killed_recording_opens_replays_and_exports(tmp_path):
    folder, table = tmp_path / "killed", tmp_path / "killed/frames.jsonl"
    video = write_video(tmp_path / "clip.mp4", frames=900)
    with subprocess.Popen([*COMMAND, "run", video, "--realtime", "--record", folder]) as process:
        wait_until(lambda: table.exists() and table.read_bytes().count(b"\n") > 35)
        time.sleep(0.01)
        process.kill()
    session, frames = open_session(folder), replay(folder)
    assert (session.problems, session.header.ended) == ([], None)
    assert len(frames) >= table.read_bytes().count(b"\n") - 1
    assert [frame.time_s for frame in frames] == [round(number / 30, 3) for number in numbers(frames)]
    for kind, suffix in SUFFIXES.items():
        output = tmp_path / f"out{suffix}"
        export_session(session, output, kind, paint=lambda _, __, size: np.zeros((*size[::-1], 3), np.uint8))
        assert output.exists()
    probe = [
        program("ffprobe"),
        "-v",
        "error",
        "-count_frames",
        "-show_streams",
        "-of",
        "json",
        folder / "color.mkv",
    ]
    assert json.loads(subprocess.check_output(probe))["streams"][0]["nb_read_frames"] == str(len(frames))


@needs_linux("it limits the size of files with setrlimit")
def test_a_disk_that_takes_no_more_keeps_what_was_written(kinesight, tmp_path):
    import resource

    record(tmp_path / "whole", Scripted(steady(60)))
    done = kinesight(
        *("run", tmp_path / "whole", "--record", tmp_path / "cut"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 1 and done.stderr.count("The recording has stopped") == 1
    kept = replay(tmp_path / "cut")
    assert 10 < len(kept) < 30
    for old, new in zip(replay(tmp_path / "whole"), kept, strict=False):
        assert np.array_equal(old.depth_mm, new.depth_mm)


def test_mp4_has_the_overlay_and_labels_in_any_script_without_a_display(kinesight, tmp_path):
    record(tmp_path / "s", Scripted(steady(9), lambda _: (321, 240)), Faces)
    book = LabelBook(tmp_path / "s")
    book.change(None, Label("手语", 0.1, 0.14))
    book.change(None, Label("挥动", 0.2, 0.24))
    plain = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
    assert kinesight("export", tmp_path / "s", tmp_path / "out.mp4", env=plain).returncode == 0
    with av.open(tmp_path / "out.mp4") as container:
        red, green, blue = np.stack(
            [p.to_ndarray(format="rgb24") for p in container.decode(video=0)]
        ).T.astype(int)
    assert ((green - red > 80) & (blue - red > 50)).any(axis=(0, 1)).all()  # the face's box
    yellow = (green - blue > 50) & (red - blue > 60) & (green > 130)
    assert (yellow.sum(axis=(0, 1)) > 10).tolist() == [False] * 3 + [True, True, False, True, True, False]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (("nowhere", "out.csv"), 1, "nowhere does not exist"),
        ((".", "out.csv"), 1, "is not a session"),
        ((".", "out.avi"), 2, "Add --format"),
        ((".", "out.csv", "--start", "5", "--end", "1"), 2, "before --start"),
    ],
)
def test_a_wrong_export_gets_one_message(kinesight, tmp_path, arguments, code, cause):
    done = kinesight("export", *arguments, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (code, []) and cause in done.stderr
