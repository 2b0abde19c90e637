"""Signs by their hands, on real clips. The people model sees each clip once."""

import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pipeline.analyzers.gesturer.events import GesturerEvent
from pipeline.analyzers.people.analyzer import PeopleDetail
from pipeline.analyzers.people.tracker import PeopleTracker
from pipeline.analyzers.signs.activity import unrest
from pipeline.analyzers.signs.clip import Clip, read_clip
from pipeline.analyzers.signs.finder import signer_track
from pipeline.analyzers.signs.lesson import Lesson
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.take_recorder import TakeRecorder
from pipeline.analyzers.signs.teach import learn
from pipeline.analyzers.signs.track import Hands
from pipeline.analyzers.signs.transcriber import Transcriber
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from pipeline.frame import Result, Scene
from pipeline.opening import open_source


@pytest.fixture(scope="module")
def seen(data):
    tracker = PeopleTracker()

    @cache
    def frames_and_people(name):
        tracker.reset()
        with open_source(data / "webcam" / f"{name}.mp4") as source:
            return [(frame, tracker.update(frame.color_rgb, frame.time_s)) for frame in source]

    return frames_and_people


def results(frame, people):
    return {"people": Result.of(frame, detail=PeopleDetail(tuple(people)))}


def clip_of(stream):
    track = signer_track((frame.time_s, frame.color_rgb, people) for frame, people in stream)
    return replace(Clip.of("a take", [frame for frame, _ in stream]), track=track)


def findings(vocabulary, stream, more=lambda frame: {}):
    """Each with the time at which it came."""
    transcriber = Transcriber(Recognizer(load_vocabulary(vocabulary)))
    found = [
        (f.time_s, each) for f, people in stream for each in transcriber.feed(f, results(f, people) | more(f))
    ]
    return found + [(stream[-1][0].time_s, each) for each in transcriber.finish()]


def labels(*arguments):
    return [each.reading.label for _, each in findings(*arguments) if each.reading.label]


def teach(path, seen, *signs):
    Lesson.begin(path, ["color"]).add((sign, clip_of(seen(f"hand_signs/{sign}/p2_1"))) for sign in signs)
    return path


@pytest.fixture(scope="module")
def thumbs(seen, tmp_path_factory):
    return teach(tmp_path_factory.mktemp("signs") / "thumbs.signs", seen, "LightOn", "LightOff")


def test_seated_swipes_with_no_rest_between_are_read_once_each(seen):
    assert labels("gestures", seen("quick_gestures")) == ["swipe_left"] * 3 + ["swipe_right"] * 2


def test_a_strangers_poses_come_once_and_within_half_a_second(seen, thumbs):
    named = [(at_s, each) for at_s, each in findings(thumbs, seen("quick_gestures")) if each.reading.label]
    assert [each.reading.label for _, each in named] == ["LightOn", "LightOff", "LightOn"]
    assert [at_s for at_s, _ in named] == pytest.approx([6.95, 7.95, 8.95], abs=0.25)  # Formed 0.25 s before.
    assert {each.person for _, each in named} == {seen("quick_gestures")[-1][1][0].id}


def test_a_pose_that_opens_a_moving_sign_waits_to_see_which_it_is(seen, tmp_path):
    path = teach(tmp_path / "fan.signs", seen, "LightOn", "FanUp")
    for sign in ("LightOn", "FanUp"):
        assert [each.reading.label for _, each in findings(path, seen(f"hand_signs/{sign}/p1_1"))] == [sign]


@pytest.mark.parametrize("vocabulary", ["gestures", "isl-emergency", "../released/taught.signs"])
def test_someone_who_only_speaks_makes_no_sign(seen, data, vocabulary):
    vocabulary = data / vocabulary if "/" in vocabulary else vocabulary
    assert labels(vocabulary, seen("nobody_signs/talker_00")) == []
    reading = Recognizer(load_vocabulary(vocabulary)).classify(clip_of(seen("nobody_signs/talker_00")))
    assert (reading.label, reading.reason) == (None, "no_hand")


def test_with_the_gesturer_on_only_the_person_it_names_is_read(seen, thumbs):
    stream = seen("hand_signs/LightOn/p1_1")
    own = stream[0][1][0].id
    for number, expected in ((own, ["LightOn"]), (own + 1, [])):

        def gesturer(frame, number=number):
            event = GesturerEvent(**frame.stamp(), active=True, person=number, xyxy=(0, 0, 240, 426))
            return {"gesturer": Result.of(frame, event)}

        assert labels(thumbs, stream, gesturer) == expected


def test_a_camera_that_shakes_moves_no_hand(seen):
    still = clip_of(seen("quick_gestures")).track[111:112].repeat(30)
    still["time_s"], shaken = np.arange(30) / 15, still.copy()
    jolts = np.random.default_rng(0).normal(0, 40, (30, 2))
    shaken["time_s"] = still["time_s"]
    shaken["palms"] += jolts[:, None]
    shaken["points"] += jolts[:, None, None]
    still["face"] = shaken["face"] = True
    assert unrest(Hands.of(shaken)).max() > 1
    shaken["neck"] += jolts
    assert unrest(Hands.of(shaken)).max() < 0.01


def test_only_poses_that_look_alike_are_pointed_out(thumbs):
    up, down = load_vocabulary(thumbs).takes
    assert learn([up, down] * 2, ["color"]).confusions == ()
    found = learn([up, down, replace(up, label="yes")] * 2, ["color"]).confusions
    assert found and all({each.label, each.other} == {"LightOn", "yes"} for each in found)


def test_a_new_file_holds_hands_and_no_pictures(thumbs):
    with zipfile.ZipFile(thumbs) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == {"json", "npy"}
    assert all(take.track is not None for take in load_vocabulary(thumbs).takes)


def test_a_file_of_format_one_keeps_all_that_it_had_when_it_is_added_to(seen, data, tmp_path):
    path = tmp_path / "old.signs"
    path.write_bytes((data / "../released/taught.signs").read_bytes())
    before = load_vocabulary(path).takes
    Lesson.resume(path).add([("yes", clip_of(seen("hand_signs/LightOn/p2_1")))])
    *kept, new = load_vocabulary(path).takes
    assert [(t.keyframes_jpeg, t.views.tobytes()) for t in kept] == [
        (t.keyframes_jpeg, t.views.tobytes()) for t in before
    ]
    assert new.keyframes_jpeg is None and labels(path, seen("hand_signs/LightOn/p1_1")) == ["yes"]


def test_a_pose_that_is_held_all_through_the_countdown_is_a_take(seen, tmp_path):
    frame, people = seen("hand_signs/LightOn/p2_1")[45]
    takes = []
    recorder = TakeRecorder(takes.append, countdown_s=1)
    for at in range(45):
        held = replace(frame, index=at, time_s=at / 15)
        recorder.feed(Scene(held, results(held, people)))
    lesson = Lesson.begin(tmp_path / "held.signs", ["color"])
    lesson.add([("up", *takes), ("down", clip_of(seen("hand_signs/LightOff/p2_1")))])
    assert labels(lesson.path, seen("hand_signs/LightOn/p1_1")) == ["up"]


def test_poses_are_taught_from_photos(seen, data, tmp_path):
    lesson = Lesson.begin(tmp_path / "photos.signs", ["color"])
    photos = [data / f"webcam/poses/{pose}/0{at}.jpg" for pose in ("thumb_up", "victory") for at in (0, 1)]
    lesson.add((photo.parent.name, read_clip(photo)) for photo in photos)
    assert labels(lesson.path, seen("hand_signs/LightOn/p1_1")) == ["thumb_up"]
    assert (
        Recognizer(lesson.vocabulary).classify(read_clip(data / "webcam/poses/victory/15.jpg")).label
        == "victory"
    )
