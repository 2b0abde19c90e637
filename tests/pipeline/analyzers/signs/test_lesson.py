import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from models_onnx.signs import Backbone
from pipeline.analyzers.signs.features import Describer
from pipeline.analyzers.signs.lesson import Lesson
from pipeline.analyzers.signs.matcher import Fit
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.teach import VIEWS, clean_label, learn, make_take
from pipeline.analyzers.signs.vocabulary import load_vocabulary, save_vocabulary
from pipeline.errors import KinesightError
from tests.signs_media import drawn_clip

SIGNS = ("left", "right", "up")


@pytest.fixture(scope="module")
def takes():
    describer = Describer(Backbone(), ["color"])
    return [make_take(describer, drawn_clip(s, seed), s, seed) for s in SIGNS for seed in range(3)]


@pytest.fixture
def path(takes, tmp_path):
    save_vocabulary(learn(takes, ["color"]), tmp_path / "手話 é.signs")
    return tmp_path / "手話 é.signs"


def read(path, sign):
    return Recognizer(load_vocabulary(path)).read(drawn_clip(sign, seed=9))


def test_taught_signs_are_read_in_another_room_and_an_untaught_one_is_null(path):
    assert [read(path, sign).label for sign in SIGNS] == list(SIGNS)
    untaught = read(path, "circle")
    assert untaught.label is None and untaught.confidence < 0.5


def test_signs_are_added_deleted_and_renamed_later(path):
    lesson = Lesson.resume(path)
    lesson.add([("circle", drawn_clip("circle", seed)) for seed in (0, 1, 1)])
    lesson.delete(take for take in lesson.vocabulary.takes if take.label == "left")
    lesson.rename("up", "ऊपर")
    assert len(load_vocabulary(path).takes) == 8
    assert [read(path, sign).label for sign in ("circle", "left", "up")] == ["circle", None, "ऊपर"]


@pytest.mark.parametrize("kept", [range(9), [0, 1, 2, 3, 4, 6, 7], [0, 1, 2, 3, 6]])
def test_distinct_signs_draw_no_warning_however_many_takes_each_has(takes, kept):
    assert learn([takes[at] for at in kept], ["color"]).confusions == ()


def test_two_names_for_one_movement_are_pointed_out(takes):
    describer = Describer(Backbone(), ["color"])
    twins = [make_take(describer, drawn_clip("up", seed), "rise", seed) for seed in (4, 5, 6)]
    found = learn([*takes, *twins], ["color"]).confusions
    assert found and all({each.label, each.other} == {"up", "rise"} for each in found)


def test_held_out_matches_agree_with_fitting_again(takes):
    rows, classes = np.vstack([take.views for take in takes]), np.repeat([0, 1, 2], 3 * VIEWS)
    (quick,) = Fit(rows, classes, 3).held_out([slice(0, VIEWS)])
    assert quick == pytest.approx(
        Fit(rows[VIEWS:], classes[VIEWS:], 3).matcher(rows[0].astype(np.float32)), abs=0.1
    )


def test_the_takes_of_a_first_sign_are_kept_though_it_cannot_be_read_alone(takes, tmp_path):
    save_vocabulary(learn(takes[:3], ["color"]), tmp_path / "one.signs")
    vocabulary = load_vocabulary(tmp_path / "one.signs")
    assert len(vocabulary.takes) == 3
    with pytest.raises(KinesightError, match="fewer than two signs"):
        Recognizer(vocabulary)


def test_a_change_by_another_program_is_not_overwritten(path):
    first, second = Lesson.resume(path), Lesson.resume(path)
    first.rename("up", "rise")
    with pytest.raises(KinesightError, match="another program"):
        second.rename("left", "west")
    assert load_vocabulary(path).labels == ("left", "right", "rise")


def test_a_file_of_format_one_still_reads_its_signs():
    path = Path(__file__).with_name("format-1.signs")
    assert [read(path, sign).label for sign in ("left", "up")] == ["left", "up"]


def test_a_newer_format_is_named_as_such(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.signs", "w") as archive:
        archive.writestr("vocabulary.json", json.dumps({"format_version": 3}))
    with pytest.raises(KinesightError, match="newer Kinesight"):
        load_vocabulary(tmp_path / "new.signs")


@pytest.mark.parametrize("damage", ["empty", "cut short", "flipped byte", "wrong shape"])
def test_a_damaged_file_gets_one_message(path, damage):
    content = path.read_bytes()
    if damage == "wrong shape":
        save_vocabulary(replace(load_vocabulary(path), labels=("one", "two")), path)
    else:
        flipped = content[:9000] + bytes([content[9000] ^ 1]) + content[9001:]
        path.write_bytes({"empty": b"", "cut short": content[:-900], "flipped byte": flipped}[damage])
    with pytest.raises(KinesightError, match="not a vocabulary, or is damaged"):
        load_vocabulary(path)


def test_a_name_has_one_spelling():
    assert clean_label(" cafe\u0301  noir\n") == "café noir"
    with pytest.raises(KinesightError, match="1 to 200"):
        clean_label("  ")
