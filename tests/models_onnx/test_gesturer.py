import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models_onnx.gesturer import WINDOW, nearness, window_indices


def test_nearness_keeps_the_nearest_of_four_and_ignores_holes():
    depth_mm = np.array([[0, 4000, 0, 0], [2000, 65535, 0, 0]], np.uint16)
    assert nearness(depth_mm).tolist() == [[0.5, 0.0]]


def test_slow_sources_repeat_frames_and_fast_ones_skip():
    assert window_indices([0, 0.25, 0.5]).tolist() == [0] * 3 + [1] * 8 + [2] * 4
    assert window_indices(np.arange(29) / 60).tolist() == list(range(0, 29, 2))


@given(st.lists(st.floats(0.001, 0.5), min_size=1, max_size=40))
def test_a_window_is_in_order_and_ends_at_the_last_frame(gaps_s):
    indices = window_indices(np.cumsum(gaps_s)).tolist()
    assert len(indices) == WINDOW and indices == sorted(indices) and indices[-1] == len(gaps_s) - 1
