import pytest

from pipeline.text import clock, csv_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_stays_text(text):
    assert csv_cell(text) == f"'{text}"


def test_plain_text_is_left_alone():
    assert csv_cell("挥手 a=b") == "挥手 a=b"


@pytest.mark.parametrize(("time_s", "shown"), [(0.9, "0:00"), (61, "1:01"), (3725, "1:02:05")])
def test_clock(time_s, shown):
    assert clock(time_s) == shown
