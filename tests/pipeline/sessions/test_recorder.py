import json
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest

from calibration.model import Calibration, Intrinsics
from pipeline.engine.engine import Engine
from pipeline.events import encode_line
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sessions.folders import dated_folder
from pipeline.sessions.format import SessionError
from pipeline.sessions.recorder import Recorder
from pipeline.sessions.session import open_session
from pipeline.sessions.writer import SessionWriter
from tests.cameras import NetworkCamera
from tests.media import picture_number
from tests.models import spec_of
from tests.pipeline.sessions.scripted import (
    Faces,
    Scripted,
    Signs,
    depth_of,
    numbers,
    opened,
    record,
    record_everything,
    replay,
    steady,
)
from tests.systems import moves_open_files, program
from tests.waiting import wait_until


def test_depth_reads_back_bit_for_bit_and_colour_in_order(folder):
    frames = replay(folder)
    assert numbers(frames) == list(range(30))
    assert all(np.array_equal(frame.depth_mm, depth_of(frame.index)) for frame in frames)
    assert np.abs(frames[0].color_rgb[5, 5].astype(int) - (255, 0, 0)).max() < 5


def test_frame_times_survive_a_variable_rate_and_a_stall(tmp_path):
    steps_s = np.random.default_rng(0).uniform(0.004, 0.09, 40)
    steps_s[0], steps_s[20] = 0, 3.0
    times_s = np.cumsum(steps_s).tolist()
    record(tmp_path, Scripted(times_s))
    assert [frame.time_s for frame in replay(tmp_path)] == pytest.approx(times_s, abs=0.00051)
    for name, codec in (("color.mkv", "h264"), ("depth.mkv", "ffv1")):
        entries = "stream=codec_name:frame=pts_time"
        command = [
            program("ffprobe"),
            "-v",
            "error",
            "-of",
            "json",
            "-show_entries",
            entries,
            tmp_path / name,
        ]
        probe = subprocess.run(command, capture_output=True, check=True)
        found = json.loads(probe.stdout)
        assert (found["streams"][0]["codec_name"], probe.stderr) == (codec, b"")
        assert [float(frame["pts_time"]) for frame in found["frames"]] == pytest.approx(times_s, abs=0.00051)


def test_an_offline_run_stores_the_very_lines_that_it_prints(tmp_path):
    published = record_everything(tmp_path)
    assert (tmp_path / "events.jsonl").read_bytes() == b"".join(map(encode_line, published))


def test_the_header_names_the_source_its_calibration_and_the_models(tmp_path):
    calibration = Calibration(color=Intrinsics.pinhole((160, 120), 140))
    filmed = datetime(2026, 5, 4, 3, 2, 1, tzinfo=UTC)
    record(
        tmp_path,
        Scripted(steady(3), calibration=calibration, started_at=filmed, depth_registered=True),
        Faces,
    )
    header = json.loads((tmp_path / "session.json").read_text())
    assert (header["version"], header["source"]["name"]) == (1, "scripted")
    assert header["models"] == {"face": {"version": "test-1", "provider": "CPU"}}
    assert header["ended"] == {"frames": 3, "dropped": 0, "duration": 0.1}
    with opened(tmp_path) as source:
        info = source.info
    assert (info.calibration, info.started_at, info.depth_registered) == (calibration, filmed, True)


def test_the_time_of_day_is_given_up_after_a_seek(tmp_path):
    source = Scripted(steady(90), started_at=datetime(2026, 5, 4, tzinfo=UTC))
    writer = SessionWriter(tmp_path, source.info)
    writer.write_frame(source.read())
    source.seek(2)
    writer.write_frame(replace(source.read(), epoch=1))
    writer.close()
    assert json.loads((tmp_path / "session.json").read_text())["started_at"] is None


@pytest.mark.parametrize("size_wh", [(161, 121), (160, 121), (21, 5), (1, 1), (1922, 1080)])
def test_any_size_reads_back_as_it_was(tmp_path, size_wh):
    record(tmp_path, Scripted(steady(2), lambda _: size_wh, lambda number: depth_of(number, size_wh)))
    frames = replay(tmp_path)
    assert [frame.size_wh for frame in frames] == [size_wh] * 2
    assert np.array_equal(frames[1].depth_mm, depth_of(1, size_wh))


def test_a_change_of_size_keeps_every_frame_at_its_own_size(tmp_path):
    sizes = [(160, 120)] * 2 + [(200, 90)] * 6 + [(160, 120)] * 2
    record(tmp_path, Scripted(steady(10), sizes.__getitem__, lambda number: depth_of(number, sizes[number])))
    frames = replay(tmp_path)
    assert (numbers(frames), [frame.size_wh for frame in frames]) == (list(range(10)), sizes)
    assert [frame.time_s for frame in frames] == [round(time_s, 3) for time_s in steady(10)]
    with opened(tmp_path) as source:
        for index in (9, 5, 0, 7):
            assert np.array_equal(source.frame_at(index).depth_mm, depth_of(index, sizes[index]))


@pytest.mark.parametrize("missing", ["color", "depth"])
def test_a_source_with_one_stream_gives_one_video(tmp_path, missing):
    record(tmp_path, Scripted(steady(5), **{f"has_{missing}": False}))
    assert not (tmp_path / f"{missing}.mkv").exists()
    with opened(tmp_path) as source:
        assert (source.info.has_color, source.info.has_depth) == (missing != "color", missing != "depth")
        assert (len(list(source)), source.info.warnings) == (5, ())


def test_frames_without_depth_stay_without_it(tmp_path):
    record(tmp_path, Scripted(steady(6), depth_of=lambda number: depth_of(number) if number % 2 else None))
    assert [frame.depth_mm is not None for frame in replay(tmp_path)] == [False, True] * 3


def test_a_single_frame_is_a_session(tmp_path):
    record(tmp_path, Scripted(steady(1)), Faces)
    (frame,) = replay(tmp_path)
    assert frame.stored["face"].events[0].xyxy == (0, 40, 30, 80)


def test_joining_late_seeking_and_pausing_give_one_rising_clock_with_results_in_step(tmp_path):
    with Engine(Scripted(steady(900)), Options(), realtime=True) as engine:
        engine.enable(spec_of(Faces), spec_of(Signs))
        engine.capture.pause(True)
        engine.capture.seek(10)
        engine.start()
        wait_until(lambda: engine.ring.latest and not any(w.loading for w in engine.workers.values()))
        recorder = Recorder(engine, tmp_path)
        recorder.start()

        def go(number, seek):
            engine.capture.seek(number / 30) if seek else engine.capture.step()
            wait_until(lambda: engine.ring.latest.index == number)
            for worker in engine.workers.values():
                worker.await_frame(engine.ring.latest.position, 30)

        go(301, seek=False)
        time.sleep(0.2)
        go(302, seek=False)
        engine.announce("start_model", "signs")
        go(17, seek=True)
        go(18, seek=False)
        recorder.stop()
        assert recorder.time_of(engine.ring.latest) == 0.134
    frames = replay(tmp_path)
    assert numbers(frames) == [300, 301, 302, 17, 18]
    assert [frame.time_s for frame in frames] == pytest.approx(steady(5), abs=0.0011)
    assert [frame.epoch for frame in frames] == [0, 0, 0, 1, 1]
    assert [frame.stored["face"].events[0].xyxy[0] for frame in frames[1:]] == [301, 302, 17, 18]
    action, sign = open_session(tmp_path).log.events("action", "sign")
    assert (action.action, action.frame, action.time) == ("start_model", 2, 0.067)
    assert (sign.frame, sign.start, sign.end) == (4, 0.1, 0.1)  # it cannot begin before the break


def test_a_camera_that_comes_back_leaves_a_gap_of_true_length_and_no_password(tmp_path):
    with (
        NetworkCamera("http", login="user:s3cret") as camera,
        Engine(open_source(camera.url), Options()) as engine,
    ):
        recorder = Recorder(engine, tmp_path)
        recorder.start()
        engine.start()
        wait_until(lambda: recorder.frames > 3)
        camera.stop()
        time.sleep(0.5)
        before = recorder.frames
        camera.start()
        wait_until(lambda: recorder.frames > before + 3 and engine.ring.latest.epoch)
        recorder.stop()
    gaps = [b.time_s - a.time_s for a, b in pairwise(replay(tmp_path)) if a.epoch != b.epoch]
    assert gaps and gaps[0] > 0.2
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.iterdir())


def test_frames_that_a_stuck_disk_costs_are_counted_and_announced(tmp_path, monkeypatch):
    write, free, notices = SessionWriter.write_frame, threading.Event(), []

    def stuck(self, frame, dropped):
        if frame.index >= 3:
            free.wait(30)
        write(self, frame, dropped)

    monkeypatch.setattr(SessionWriter, "write_frame", stuck)
    with Engine(Scripted(steady(60, fps=100), live=True), Options()) as engine:
        engine.notices.subscribe("test", notices.append)
        engine.enable(spec_of(Faces))
        recorder = Recorder(engine, tmp_path)
        recorder.start()
        engine.start()
        assert engine.ended.wait(30)  # capture never waited
        free.set()
        wait_until(lambda: recorder.frames + recorder.dropped == 60)
        recorder.stop()
    session, frames = open_session(tmp_path), replay(tmp_path)
    assert session.dropped == session.frames.dropped.sum() == 60 - len(frames) > 30
    assert [frame.time_s for frame in frames] == pytest.approx([n / 100 for n in numbers(frames)])
    assert frames[-1].stored["face"].events[0].xyxy[0] == picture_number(frames[-1].color_rgb) == 59
    assert [notice.level for notice in notices if "dropping frames" in notice.text] == ["warning"]


def test_it_stops_after_the_engine_has_closed_and_lets_go_of_it(tmp_path):
    with Engine(Scripted(steady(900), live=True), Options()) as engine:
        recorder = Recorder(engine, tmp_path)
        recorder.start()
        engine.start()
        wait_until(lambda: recorder.frames > 2)
        assert engine.meters["recorder"] is recorder.meter
    recorder.stop()
    recorder.stop()
    assert not recorder.recording and "recorder" not in engine.meters
    assert open_session(tmp_path).header.ended.frames == len(replay(tmp_path)) == recorder.frames


def test_the_folder_holds_a_frame_to_show_from_the_moment_that_it_exists(tmp_path):
    source = Scripted(steady(2), [(160, 120), (80, 60)].__getitem__)
    writer = SessionWriter(tmp_path / "new", source.info)
    writer.write_frame(source.read())
    assert not (tmp_path / "new").exists()
    writer.write_frame(source.read())
    assert numbers(replay(tmp_path / "new")) == [0]
    writer.close()
    assert numbers(replay(tmp_path / "new")) == [0, 1]


def test_a_run_without_frames_leaves_no_folder(tmp_path):
    with Engine(Scripted(steady(3)), Options()) as engine:
        recorder = Recorder(engine, tmp_path / "new")
        recorder.start()
        recorder.stop()
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "never overwritten"), ("notes.txt", "never overwritten"), ("notes.txt/x", "cannot write")],
)
def test_a_place_that_is_taken_is_refused_at_once(tmp_path, name, cause):
    (tmp_path / "notes.txt").write_text("mine")
    with Engine(Scripted(steady(3)), Options()) as engine, pytest.raises(SessionError, match=cause):
        Recorder(engine, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_second_of_two_recorders_in_one_folder_fails_and_harms_nothing(tmp_path):
    with Engine(Scripted(steady(9)), Options()) as engine:
        late = Recorder(engine, tmp_path)
        record(tmp_path, Scripted(steady(4)))
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        late.start()
        engine.start()
        assert engine.ended.wait(30)  # a failed recorder holds no offline run up
        late.stop()
    assert "File exists" in late.failure
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_dated_folders_never_collide(tmp_path):
    for _ in range(3):
        dated_folder(tmp_path).mkdir()
    assert len(list(tmp_path.iterdir())) == 3


@contextmanager
def recording(folder):
    with Engine(Scripted(steady(900), live=True), Options()) as engine:
        recorder = Recorder(engine, folder)
        recorder.start()
        engine.start()
        wait_until(lambda: recorder.frames > 3)
        yield recorder
        recorder.stop()


@moves_open_files
@pytest.mark.parametrize("remade", [False, True])
def test_a_folder_that_is_deleted_ends_the_recording_and_nothing_is_said_to_be_kept(tmp_path, remade):
    folder = tmp_path / "take"
    with recording(folder) as recorder:
        subprocess.run(["rm", "-r", folder.rename(folder.with_name("x")) if remade else folder], check=True)
        if remade:
            folder.mkdir()
        wait_until(lambda: not recorder.recording, 5)
    assert "moved or deleted" in recorder.failure and "kept" not in recorder.failure
    assert recorder.summary() == "Nothing was recorded."
    assert list(tmp_path.rglob("*")) == [folder] * remade


@moves_open_files
def test_a_recording_follows_its_folder_to_a_new_name(tmp_path):
    with recording(tmp_path / "take") as recorder:
        renamed, before = (tmp_path / "take").rename(tmp_path / "monday"), recorder.frames
        wait_until(lambda: recorder.frames > before + 3 or recorder.failure)
    assert (recorder.failure, recorder.folder, list(tmp_path.iterdir())) == (None, renamed, [renamed])
    assert open_session(renamed).header.ended.frames == len(replay(renamed)) == recorder.frames
