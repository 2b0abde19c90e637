import csv
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from pipeline.analyzers.vehicles.events import VehiclesEvent
from pipeline.errors import KinesightError
from pipeline.frame import Position, Result
from pipeline.sources.base import SourceInfo
from pipeline.traffic.crossings import Passage
from pipeline.traffic.events import CrossingEvent
from pipeline.traffic.remembered import recall_lines, remember_lines
from pipeline.traffic.tally import Tally

LINE, OTHER = (0, 100, 200, 100), (50, 0, 50, 200)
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
    assert [way for y in ys if (way := passage.advance(x, y, 40, True))] == expected


def test_a_line_drawn_the_other_way_swaps_in_and_out():
    passage = Passage((200, 100, 0, 100))
    assert [passage.advance(50, y, 40, True) for y in (50, 150)] == [None, "out"]


def test_a_crossing_waits_until_its_track_is_confirmed():
    passage = Passage(LINE)
    assert [passage.advance(50, y, 40, y > 150) for y in (80, 120, 160, 200)] == [None, None, "in", None]


def play(tally, start_s, end_s, epoch=0, lines=(LINE,)):
    """A car goes in over every line at 5, 15, 25… seconds."""
    for second in range(start_s, end_s + 1):
        events = [VehiclesEvent(frame=second, time=second, objects=(), lines=lines)]
        if second % 10 == 5:
            stamp = {"frame": second, "time": second, "id": 1, "label": "car", "direction": "in"}
            events += [CrossingEvent(line=number, **stamp) for number in range(len(lines))]
        tally.add(Result(Position(epoch, second), second, tuple(events)))


def test_playing_a_stretch_again_counts_nothing_twice():
    tally = Tally()
    play(tally, 0, 30)
    play(tally, 10, 50, epoch=1)
    play(tally, 0, 50, epoch=2, lines=(OTHER, LINE))
    assert tally.totals(LINE) == tally.totals(OTHER) == {("car", "in"): 5}


def test_the_table_says_how_much_of_each_interval_was_watched():
    tally = Tally()
    play(tally, 0, 30)
    play(tally, 70, 80, epoch=1)
    header, *rows = tally.rows([LINE], 20)
    assert header[:5] == ["start_s", "end_s", "line", "watched_s", "car_in"]
    assert [row[:5] for row in rows] == [[0, 20, 0, 20, 2], [20, 40, 0, 10, 1], [60, 80, 0, 10, 1]]


def test_the_csv_is_in_round_clock_times_where_the_start_is_known(tmp_path):
    tally = Tally(datetime(2026, 5, 4, 23, 59, 40, tzinfo=timezone(timedelta(hours=2))))
    play(tally, 0, 60)
    tally.save_csv(tmp_path / "räkning.csv", [LINE], 900)
    with (tmp_path / "räkning.csv").open(newline="") as file:
        rows = [(row["start"], row["watched_s"], row["total"]) for row in csv.DictReader(file)]
    assert rows == [("2026-05-04 23:45:00+02:00", "20.0", "2"), ("2026-05-05 00:00:00+02:00", "40.0", "4")]


def test_lines_are_remembered_for_one_source_at_any_resolution():
    remember_lines(SourceInfo("a", "webcam:0", (320, 240), 30), (LINE,))
    assert recall_lines(SourceInfo("a", "webcam:0", (640, 480), 30)) == ((0, 200, 400, 200),)
    assert recall_lines(SourceInfo("b", "webcam:1", (320, 240), 30)) == ()


def test_damaged_remembered_lines_are_named(user_folders):
    source = SourceInfo("a", "webcam:0", (320, 240), 30)
    remember_lines(source, (LINE,))
    (file,) = user_folders.rglob("*.json")
    file.write_text("{")
    with pytest.raises(KinesightError, match=file.name):
        recall_lines(source)
