import numpy as np
import pytest

from benchmarks.tracker.runs import PAPERS, overlaps, run
from pipeline.analyzers.face.tracker.paper import PaperTracker
from pipeline.analyzers.face.tracker.pose import Pose
from pipeline.errors import KinesightError


@pytest.mark.parametrize("variant", PAPERS)
@pytest.mark.parametrize("name", ["ytf_aishwarya0", "faceocc2"], ids=["colour", "grey"])
def test_the_paper_and_each_ablation_follow_an_easy_face(clip, name, variant):
    easy = clip(name)
    result = run(PAPERS[variant], easy.frames[:25], easy.first, easy.fps)
    assert (overlaps(result.xyxy, easy.truth_xyxy[:25]) > 0.5).mean() >= 0.8


@pytest.mark.parametrize("name", ["ytf_aishwarya0", "faceocc2"])
def test_a_black_frame_is_lost_and_the_next_is_found(clip, name):
    easy = clip(name)
    frames = [*easy.frames[:3], easy.frames[3] * 0, easy.frames[4]]
    assert run(PaperTracker, frames, easy.first, easy.fps).lost.tolist() == [False, False, False, True, False]


def test_a_box_too_small_to_scan_for_is_refused():
    with pytest.raises(KinesightError, match="needs 29 pixels"):
        PaperTracker(np.zeros((1080, 1920, 3), np.uint8), Pose(100, 100, 16, 16))
