import numpy as np
import pytest

from pipeline.traffic.crossings import Passage

LINE = (0, 100, 200, 100)
TREMBLE = list(100 + 4 * np.sin(np.arange(200)))


@pytest.mark.parametrize(
    ("x", "ys", "expected"),
    [
        pytest.param(50, range(0, 200, 7), ["in"], id="down"),
        pytest.param(50, range(200, 0, -7), ["out"], id="up"),
        pytest.param(50, [20, 180], ["in"], id="in one step"),
        pytest.param(50, [90, 95, 100, 105, 110], ["in"], id="a step lands on the line"),
        pytest.param(250, range(0, 200, 7), [], id="past the end"),
        pytest.param(50, [*range(0, 100, 7), *TREMBLE, *range(100, 200, 7)], ["in"], id="stops on the line"),
        pytest.param(50, TREMBLE, [], id="parked on the line"),
        pytest.param(50, [*range(0, 200, 7), *range(200, 0, -7)], ["in", "out"], id="turns back"),
        pytest.param(50, [*range(70, 106, 7), *range(106, 0, -7)], ["in", "out"], id="noses over, backs off"),
    ],
)
def test_crossings(x, ys, expected):
    passage = Passage(LINE)
    assert [passed.direction for y in ys if (passed := passage.advance(0, x, y, 40))] == expected


def test_a_line_drawn_the_other_way_swaps_in_and_out():
    passage = Passage((200, 100, 0, 100))
    assert [passage.advance(t, 50, y, 40) for t, y in ((1, 75), (2, 175))] == [None, ("out", 1.25)]
