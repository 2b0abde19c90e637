import csv

import pytest

from pipeline.analyzers.signs.vocabulary import load_vocabulary
from pipeline.sessions.labels import Label, LabelBook
from tests.signs_media import drawn_frames, write_pictures, write_sign
from tests.systems import needs_torch


def labels(done):
    return [event["label"] for event in done.events]


def test_teach_then_classify_with_short_mixed_clips_strays_and_any_script(kinesight, tmp_path):
    clips, output = tmp_path / "clips", tmp_path / "out" / "my.signs"
    for name, sign in (("右", "right"), ("فوق", "up")):
        write_sign(clips / name / "a.mp4", sign, 0, fps=5, frames=6)
        write_sign(clips / name / "b.mkv", sign, 1, fps=60, frames=40, size_wh=(240, 320))
        (clips / name / "notes.txt").write_text("x")
    taught = kinesight("teach", clips, "--output", output)
    assert taught.returncode == 0 and "右 (2)" in taught.stderr and "notes.txt" in taught.stderr
    tests = [write_sign(tmp_path / f"{sign}.mp4", sign, 7) for sign in ("right", "up")]
    done = kinesight("classify", tests[0], tmp_path / "gone.mp4", tests[1], "--signs", output)
    assert labels(done) == ["右", "فوق"] and [event["file"] for event in done.events] == list(map(str, tests))
    assert done.returncode == 1 and "gone.mp4 does not exist" in done.stderr
    before = output.read_bytes()
    again = kinesight("teach", clips, "--output", output)
    assert again.returncode == 1 and "--add" in again.stderr and output.read_bytes() == before
    write_sign(tmp_path / "more" / "left" / "a.mp4", "left")
    assert kinesight("teach", tmp_path / "more", "--output", output, "--add").returncode == 0
    assert set(load_vocabulary(output).labels) == {"left", "右", "فوق"}


@pytest.mark.parametrize("command", ["teach", pytest.param("train signs", marks=needs_torch)])
def test_one_sign_alone_is_refused(kinesight, tmp_path, command):
    write_sign(tmp_path / "clips" / "up" / "a.mp4", "up")
    done = kinesight(*command.split(), tmp_path / "clips", "--output", tmp_path / "my.signs")
    assert done.returncode == 1 and "only one sign, “up”" in done.stderr
    assert not (tmp_path / "my.signs").exists()


def test_a_sessions_labelled_spans_teach_depth_signs_that_are_then_found_live(kinesight, tmp_path):
    frames = [frame for sign in ("right", "up") * 2 for frame in drawn_frames(sign, frames=15, rest=15)]
    video = write_pictures(tmp_path / "depth.mkv", [frame.depth_mm for frame in frames])
    assert kinesight("run", video, "--record", tmp_path / "session").returncode == 0
    book = LabelBook(tmp_path / "session")
    for label in (Label("right", 0.8, 2.2), Label("up", 3.8, 5.2), Label("a moment", 1, 1)):
        book.change(None, label)
    assert kinesight("teach", tmp_path / "session", "--output", tmp_path / "my.signs").returncode == 0
    done = kinesight("run", video, "--models", "signs", "--signs", tmp_path / "my.signs")
    assert labels(done) == ["right", "up", "right", "up"]


def test_the_signs_of_a_real_stream_come_in_time(kinesight, data, tmp_path):
    folder = data / "signs" / "utd_spliced"
    with (folder / "index.csv").open() as file:
        truth = [row for row in csv.DictReader(file) if row["signer"] == "s3"]
    done = kinesight("run", folder / "s3.mp4", "--models", "signs")
    in_a_mirror = {"swipe_left": "swipe_right", "swipe_right": "swipe_left"}  # As the stream was recorded.
    assert labels(done) == [in_a_mirror.get(row["class"], row["class"]) for row in truth]
    assert (
        max(event["time"] - float(row["end_s"]) for event, row in zip(done.events, truth, strict=True)) < 0.5
    )


@pytest.mark.parametrize(("name", "cause"), [("gestures-rgbd", "needs depth"), ("~gesture", "isl-emergency")])
def test_a_vocabulary_that_cannot_be_used_is_explained(kinesight, tmp_path, name, cause):
    done = kinesight("run", write_sign(tmp_path / "up.mp4", "up"), "--models", "signs", "--signs", name)
    assert done.returncode == 1 and cause in done.stderr


@needs_torch
def test_train_fusion_writes_a_vocabulary_for_colour_and_depth(kinesight, tmp_path):
    for sign in ("left", "up"):
        for seed in range(2):
            write_sign(tmp_path / "clips" / sign / f"{seed}.mp4", sign, seed, depth=True, frames=6)
    output = tmp_path / "fusion.signs"
    schedule = ("--epochs", 2, "--tune-epochs", 0)
    done = kinesight("train", "fusion", tmp_path / "clips", "--output", output, *schedule, "--runs", tmp_path)
    assert done.returncode == 0 and load_vocabulary(output).streams == ("color", "depth")
    write_sign(tmp_path / "new" / "a.mp4", "up", 7, depth=True)
    assert labels(kinesight("classify", *(tmp_path / "new").iterdir(), "--signs", output)) == ["up"]
