"""The shipped vocabularies were trained on these people, so this checks wiring, not accuracy."""

import pytest

from pipeline.analyzers.signs.catalog import SHIPPED
from pipeline.analyzers.signs.clip import read_clip
from pipeline.analyzers.signs.recognizer import Recognizer
from pipeline.analyzers.signs.teach import learn, make_take
from pipeline.analyzers.signs.vocabulary import load_vocabulary
from training.signs.datasets import sign_clips


@pytest.mark.parametrize(
    ("name", "clips"),
    [("gestures", "utd_gestures"), ("gestures-rgbd", "utd_gestures"), ("isl-emergency", "isl_emergency")],
)
def test_a_shipped_vocabulary_reads_each_of_its_signs(data, name, clips):
    recognizer = Recognizer(load_vocabulary(name))
    examples = {example.label: example for example in sign_clips(data, clips)}
    assert [recognizer.classify(example.load()).label for example in examples.values()] == list(examples)


def test_left_is_the_performers_left_with_either_hand(data):
    recorded_in_a_mirror = read_clip(data / "signs/utd_gestures/swipe_left/s2_t1.mp4")
    recognizer = Recognizer(load_vocabulary("gestures"))
    assert recognizer.classify(recorded_in_a_mirror.mirrored()).label == "swipe_left"
    assert recognizer.classify(recorded_in_a_mirror).label == "swipe_right"


def test_shipped_files_hold_no_pictures_and_share_one_backbone():
    assert all((each.takes, each.backbone) == ((), None) for each in map(load_vocabulary, SHIPPED))


def test_real_signs_taught_by_some_people_are_read_from_others(data):
    describer = Recognizer(load_vocabulary("gestures")).describer
    signs = ("03_green", "04_yellow", "13_away", "15_born")
    groups = [[e for e in sign_clips(data, "lsa64") if e.label == sign] for sign in signs]
    takes = [make_take(describer, e.load(), e.label, 0) for g in groups for e in g if e.signer < "005"]
    recognizer = Recognizer(learn(takes, ["color"]))
    hits = [recognizer.read(e.load()).label == e.label for g in groups for e in g if e.signer >= "005"]
    assert len(hits) > 12 and sum(hits) >= 0.88 * len(hits)
