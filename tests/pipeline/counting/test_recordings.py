from datetime import UTC, datetime, timedelta

import pytest

from pipeline.counting.recordings import lay_out
from pipeline.errors import KinesightError
from pipeline.traffic.study import Clip
from pipeline.traffic.times import time_in_name

EIGHT = datetime(2026, 5, 4, 8, tzinfo=UTC)


def clip(name, after_s=None, key=None):
    return Clip(
        key or name,
        name,
        name.encode(),
        60.0,
        None if after_s is None else EIGHT + timedelta(seconds=after_s),
    )


@pytest.mark.parametrize(
    ("clips", "places", "warning"),
    [
        pytest.param([clip("10"), clip("2")], [("2", 0, 0), ("10", 60, 0)], "", id="by name"),
        pytest.param([clip("a", 61), clip("b", 0)], [("b", 0, 0), ("a", 60, 0)], "", id="whole seconds"),
        pytest.param([clip("a", 0), clip("b", 300)], [("a", 0, 0), ("b", 300, 0)], "", id="a gap"),
        pytest.param([clip("a", 0), clip("b", 55)], [("a", 0, 0), ("b", 55, 5)], "", id="an overlap"),
        pytest.param([clip("a", 0), clip("b", 0)], [("a", 0, 0), ("b", 60, 0)], "", id="chapters"),
        pytest.param([clip("a", 0), clip("b", 4)], [("a", 0, 0), ("b", 60, 0)], "inside", id="export times"),
        pytest.param([clip("a"), clip("b", key="a")], [("a", 0, 0)], "a copy of a", id="a copy"),
    ],
)
def test_files_are_laid_out_as_one_recording(clips, places, warning):
    warnings = []
    laid_out, started_at = lay_out(clips, warnings.append)
    assert [(each.name, each.start_s, each.skip_s) for each in laid_out] == places
    assert started_at == (clips[0].stated_at and EIGHT)
    assert bool(warnings) == bool(warning) and warning in "".join(warnings)


def test_two_cameras_under_one_folder_are_refused():
    with pytest.raises(KinesightError, match="at the same time"):
        lay_out([clip("north/a", 0), clip("south/a", 0)], print)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("gate_2026-05-04_08-15-30.mp4", "2026-05-04 08:15:30"),
        ("ch01_20260504081530.mp4", "2026-05-04 08:15:30"),
        ("VID_20260504_081530123.mp4", "2026-05-04 08:15:30"),
        ("2026_0504_081530_001.MOV", "2026-05-04 08:15:30"),
        ("Video 2026-05-04 at 08.15.30.mov", "2026-05-04 08:15:30"),
        ("2026-05-04/08/15.30.mp4", "2026-05-04 08:15:30"),
        ("20260504T0815.mkv", "2026-05-04 08:15:00"),
        ("2026-13-04_08-15-30.mp4", None),
        ("GOPR2026.MP4", None),
    ],
)
def test_times_in_names(name, time):
    assert time_in_name(name) == (time and datetime.fromisoformat(time).astimezone())
