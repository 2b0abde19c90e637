import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.opening import open_source
from pipeline.sessions.format import is_session
from pipeline.sessions.labels import Label, read_labels
from pipeline.sessions.session import open_session
from pipeline.sessions.source import SessionSource
from pipeline.sources.base import Damaged, SourceError
from tests.pipeline.sessions.scripted import (
    Faces,
    Scripted,
    depth_of,
    numbers,
    opened,
    record,
    replay,
    steady,
)
from tests.pipeline.sources.contract import SourceContract
from tests.systems import moves_open_files, program

FORMAT_1 = Path(__file__).with_name("format_1")  # never made anew: every later release must open it


class TestSessionSource(SourceContract):
    @pytest.fixture
    def source(self, folder):
        return SessionSource(folder)


def append(path, **event):
    with path.open("a") as file:
        file.write(json.dumps(event) + "\n")


@moves_open_files
def test_a_replay_seeks_and_reads_its_events_after_its_folder_is_renamed(folder):
    with opened(folder) as source:
        frames, events = list(source), list(source.session.log.events())
        renamed = folder.rename(folder.with_name("monday"))
        source.seek(frames[3].time_s)
        assert np.array_equal(source.read().color_rgb, frames[3].color_rgb)
        assert list(source.session.log.events()) == events != []
        assert source.session.folder == renamed


def test_a_session_of_format_1_still_opens():
    with open_source(FORMAT_1) as source:
        frames = list(source)
        assert source.info.warnings == ()
        assert source.info.calibration.color.focal_xy == (140, 140)
    assert numbers(frames) == list(range(20))
    assert [frame.time_s for frame in frames[8:12]] == [0.267, 0.3, 3.333, 3.367]
    assert all(np.array_equal(f.depth_mm, np.full((30, 40), 1000 + f.index)) for f in frames)
    assert frames[19].stored["face"].events[0].xyxy == (19, 40, 49, 80)
    assert frames[19].stored["signs"].events[0].label == "=1+1"
    assert [event.direction for event in frames[7].stored["vehicles"].events[1:]] == ["in"]
    assert read_labels(FORMAT_1) == [
        Label("挥手", 0.1, 0.3),
        Label("note", 3.4, 3.4),
        Label("open", 3.5, None),
    ]


def test_a_session_is_known_by_its_folder_or_its_header(folder, tmp_path):
    assert is_session(folder) and is_session(folder / "session.json")
    assert not any(map(is_session, (tmp_path, folder / "color.mkv", tmp_path / "missing")))
    assert len(replay(folder / "session.json")) == 30


def test_each_frame_carries_the_last_result_of_each_analyzer_in_any_order_of_reading(folder):
    with opened(folder) as source:
        for index in (29, 4, 5, 18, 17, 0, 12, 7):
            stored = source.frame_at(index).stored
            assert stored["face"].events[0].frame == index
            assert stored["vehicles"].events[0].objects[0].xyxy[0] == index // 3 * 3
            assert len(stored["vehicles"].events) == (2 if index == 7 else 1)
            assert ("signs" in stored) == (index >= 18)


def test_a_result_that_came_late_lies_on_its_own_frame_and_a_stopped_model_shows_nothing(folder):
    append(folder / "events.jsonl", type="face", frame=3, time=0.1, state="lost")
    append(folder / "events.jsonl", type="action", frame=27, time=0.9, action="stop_model", model="vehicles")
    frames = replay(folder)
    assert [event.state for event in frames[3].stored["face"].events] == ["lost"]
    assert ["vehicles" in frame.stored for frame in frames[27:]] == [True, False, False]


def test_seeks_cross_keyframes_both_ways(tmp_path):
    record(tmp_path, Scripted(steady(100)), Faces)
    wanted = [99, 31, 30, 29, 61, 62, 75, 0, 89, 90, 90]
    with opened(tmp_path) as source:
        assert numbers(map(source.frame_at, wanted)) == wanted


def test_reading_changes_no_file(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    replay(folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("name", ["session.json", "frames.jsonl", "events.jsonl", "color.mkv", "depth.mkv"])
def test_it_opens_without_any_one_file_and_names_it(folder, name):
    (folder / name).unlink()
    with opened(folder) as source:
        frames = list(source)
        assert f"{name} is missing" in source.info.warnings[0]
        assert (source.info.has_color, source.info.has_depth) == (name != "color.mkv", name != "depth.mkv")
        source.seek(0.5)
        frame = source.read()
    assert [frame.time_s for frame in frames] == pytest.approx(steady(30), abs=0.001)
    assert name == "color.mkv" or numbers([frame]) == [15]
    assert name == "depth.mkv" or np.array_equal(frame.depth_mm, depth_of(15))
    assert bool(frame.stored) == (name != "events.jsonl")


def test_without_both_videos_it_says_why_it_cannot_play(folder):
    for name in ("color.mkv", "depth.mkv"):
        (folder / name).unlink()
    with pytest.raises(SourceError, match=r"no frame to show. color.mkv is missing. depth.mkv is missing"):
        opened(folder)


def test_a_newer_format_is_refused_by_its_number(folder):
    (folder / "session.json").write_text('{"version": 2, "source": "anything"}')
    with pytest.raises(SourceError, match=r"format version 2.*up to version 1. Upgrade"):
        opened(folder)


@pytest.mark.parametrize(
    "content", [b"", b'{"version": 1, "sour', b"\xff\xfe{\x00", b'{"version": 1, "source": 3}']
)
def test_a_damaged_header_costs_only_itself(folder, content):
    (folder / "session.json").write_bytes(content)
    with opened(folder) as source:
        assert "session.json is" in source.info.warnings[0]
        assert len(list(source)) == 30


def test_what_a_later_release_may_add_is_passed_over(folder):
    header = json.loads((folder / "session.json").read_text())
    (folder / "session.json").write_text(json.dumps(header | {"audio": True}))
    append(folder / "events.jsonl", type="pose", frame=0, time=0.0, state=[1], joints=[])
    append(folder / "events.jsonl", type="face", frame=0, time=0.0, state="lost", smiling=True)
    with opened(folder) as source:
        stored = source.read().stored
        assert (source.info.warnings, set(stored)) == ((), {"face", "vehicles"})
    assert stored["face"].events[0].state == "lost"


def test_text_files_may_be_saved_again_by_a_windows_editor(folder):
    before = replay(folder)
    for path in folder.glob("*.json*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    (folder / "._color.mkv").write_bytes(b"stray")
    assert open_session(folder).problems == []
    for old, new in zip(before, replay(folder), strict=True):
        assert [r.events for r in old.stored.values()] == [r.events for r in new.stored.values()]


def test_a_damaged_line_is_named_and_the_rest_is_read(folder):
    lines = (folder / "events.jsonl").read_bytes().splitlines(keepends=True)
    lines[2] = b"\0" * 20 + b"\n"
    (folder / "events.jsonl").write_bytes(b"".join(lines))
    (problem,) = open_session(folder).problems
    assert problem.startswith("Line 3 of events.jsonl cannot be read")
    assert [frame.stored["face"].events[0].frame for frame in replay(folder)[:3]] == [0, 0, 2]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (lambda text: text.encode("utf-16"), "UTF-8"),
        (lambda text: text.replace("\n", "\r").encode(), "line feed"),
        (lambda text: text.replace('"lost"', '"Lost"').encode(), "$.state"),
        (lambda text: text.replace('"time":0.1,', '"time":-1,').encode(), "-1 is no time"),
    ],
)
def test_events_are_never_left_out_in_silence(folder, saved, cause):
    path = folder / "events.jsonl"
    path.write_bytes(saved(path.read_text()))
    (problem,) = open_session(folder).problems
    assert "events.jsonl" in problem and cause in problem


def test_whole_numbers_may_have_been_saved_with_a_point(folder):
    before = list(open_session(folder).log.events())
    for path in folder.glob("*.jsonl"):
        rows = (json.loads(line, parse_int=float) for line in path.read_text().splitlines())
        path.write_text("\n".join(map(json.dumps, rows)))
    session = open_session(folder)
    assert (list(session.log.events()), session.problems) == (before, [])


def test_a_video_that_is_cut_short_is_named_and_the_other_plays_on(folder):
    rows = [json.loads(line) for line in (folder / "frames.jsonl").read_text().splitlines()]
    with (folder / "depth.mkv").open("r+b") as file:
        file.truncate(rows[15]["depth_at"] + 100)
    assert open_session(folder).problems == ["depth.mkv is cut short: it ends at 0.5 s."]
    assert [frame.depth_mm is not None for frame in replay(folder)] == [True] * 15 + [False] * 15


def test_damage_within_a_video_is_reported_once_and_never_gives_wrong_depth(folder):
    rows = [json.loads(line) for line in (folder / "frames.jsonl").read_text().splitlines()]
    with (folder / "depth.mkv").open("r+b") as file:
        file.seek(rows[10]["depth_at"] + 500)
        file.write(bytes(rows[13]["depth_at"] - rows[10]["depth_at"] - 500))
    with opened(folder) as source:
        frames = [source.read() for _ in range(10)]
        with pytest.raises(Damaged, match=r"cannot be decoded, from 0.3 s"):
            source.read()
        frames += list(source)
    assert numbers(frames) == list(range(30))
    assert all(f.depth_mm is None or np.array_equal(f.depth_mm, depth_of(f.index)) for f in frames)
    assert frames[14].depth_mm is not None


def test_a_video_that_ffmpeg_has_rewritten_still_plays_and_seeks(tmp_path):
    record(tmp_path, Scripted(steady(70)))
    old = (tmp_path / "color.mkv").rename(tmp_path / "old.mkv")
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-i", old, "-c", "copy", tmp_path / "color.mkv"], check=True
    )
    with opened(tmp_path) as source:
        assert numbers(map(source.frame_at, [69, 3, 40, 41])) == [69, 3, 40, 41]


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_files_cut_at_any_bytes_give_right_frames_or_a_reason(_recorded, shares):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(_recorded, Path(scratch, "cut"))
        for name, share in zip(
            ("color.mkv", "depth.mkv", "frames.jsonl", "events.jsonl"), shares, strict=True
        ):
            with (folder / name).open("r+b") as file:
                file.truncate(round(share * (folder / name).stat().st_size))
        try:
            frames = replay(folder)
        except SourceError as error:
            assert "no frame to show" in str(error) and shares[1] < 0.15
            return
    assert len(frames) >= int(30 * shares[1]) - 4
    for index, frame in enumerate(frames):
        assert frame.time_s == round(index / 30, 3)
        assert frame.color_rgb is None or numbers([frame]) == [index]
        assert frame.depth_mm is None or np.array_equal(frame.depth_mm, depth_of(index))
