"""Counts, corrections and outputs, on known tracks."""

import csv
import re
import sqlite3
import zipfile
from datetime import datetime

import pytest

from calibration.model import Calibration
from calibration.road import rectangle, road_from_positions
from pipeline.traffic.counts import Query
from pipeline.traffic.findings import Findings, Trace
from pipeline.traffic.live import LiveLog
from pipeline.traffic.reports import save_report
from pipeline.traffic.review import addition, amendment, follow_renaming, for_review
from pipeline.traffic.site import CountLine, Zone
from pipeline.traffic.study import Piece, Study, StudyError
from pipeline.traffic.tables import Format, Report, peak_hour
from tests.roads import ACROSS, SIZE_WH, camera_of, down, study_of, trace, ways

# Ten pixels a metre.
ROAD = Calibration(
    road=road_from_positions([(0, 0), (600, 0), (600, 300), (0, 300)], rectangle(60, 30), SIZE_WH)
)


def table(tmp_path, counts, form):
    save_report(tmp_path / "räkning.csv", [Report(counts, None)], form)
    with (tmp_path / "räkning.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_line_that_is_added_or_moved_later_counts_at_once(tmp_path):
    study_of(tmp_path / "a.study", [down(5), down(9, "bus", x=100), down(12, "person")]).close()
    with Study(tmp_path / "a.study") as study:
        query = Query(study)
        assert ways(query.counts(study.cameras()[0])) == [("car", "in"), ("bus", "in")]
        assert ways(query.counts(camera_of([CountLine((200, 90, 0, 90))]))) == [("bus", "out")]
        assert ways(query.counts(camera_of(), ["person"])) == [("person", "in")]


def test_rows_fall_on_round_clock_times_and_say_what_was_watched(tmp_path):
    camera = camera_of(started_at=datetime.fromisoformat("2026-05-04 23:59:40+02:00"))
    study = study_of(
        tmp_path / "a.study", [down(5), down(25), down(215)], [(0, 80), (200, 260)], [(230, 240)]
    )
    rows = table(tmp_path, Query(study).counts(camera), Format(60))
    assert [
        [row[name] for name in ("start", "watched_s", "car_in", "total", "complete")] for row in rows
    ] == [
        ["2026-05-04 23:59:00+02:00", "20.0", "1", "1", "no"],
        ["2026-05-05 00:00:00+02:00", "60.0", "1", "1", "yes"],
        ["2026-05-05 00:03:00+02:00", "50.0", "1", "1", "no"],
    ]
    assert (rows[0]["line"], rows[0]["camera"]) == ("Across", "gate")


@pytest.mark.parametrize(("kmh", "step_s"), [(54, 0.2), (5, 1.0), (2, 1.0)])
def test_each_crossing_has_a_speed_even_if_slow_and_seldom_seen(tmp_path, kmh, step_s):
    path = [(0, 320, 60), (24 / (kmh / 3.6), 320, 300)]
    counts = Query(study_of(tmp_path / "a.study", [trace(path, step_s=step_s)])).counts(
        camera_of(calibration=ROAD)
    )
    assert [crossing.speed_kmh for crossing in counts.crossings] == [pytest.approx(kmh, abs=0.1)]


def test_the_mean_and_the_85th_percentile_in_either_unit(tmp_path):
    traces = [trace([(0, 320, 60), (24 / (kmh / 3.6), 320, 300)]) for kmh in range(20, 41)]
    counts = Query(study_of(tmp_path / "a.study", traces)).counts(camera_of(calibration=ROAD))
    (kmh,), (mph,) = (table(tmp_path, counts, Format(60, mph)) for mph in (False, True))
    assert (kmh["mean_kmh_in"], kmh["p85_kmh_in"], kmh["mean_kmh_out"]) == ("30.0", "37.0", "")
    assert (mph["mean_mph_in"], mph["p85_mph_in"]) == ("18.6", "23.0")


def test_the_peak_hour_is_of_complete_quarters(tmp_path):
    by_quarter = [1, 2, 4, 3, 3, 1, 9]
    traces = [
        down(900 * quarter + 10 + 5 * n) for quarter, cars in enumerate(by_quarter) for n in range(cars)
    ]
    peak = peak_hour(Query(study_of(tmp_path / "a.study", traces, [(0, 6000)])).counts(camera_of()))
    assert (peak.start_s, peak.total, peak.factor) == (900, 12, 0.75)


def test_one_that_stands_on_a_zones_border_stays_once(tmp_path):
    path = [(0, 320, 20), *((t, 320, 100 + 3 * (-1) ** t) for t in range(2, 11)), (12, 320, 340)]
    zone = Zone(((0, 100), (640, 100), (640, 200), (0, 200)))
    assert len(Query(study_of(tmp_path / "a.study", [trace(path)])).counts(camera_of([zone])).visits) == 1


def test_corrections_outlast_another_analysis_and_a_moved_line_and_can_be_undone(tmp_path):
    study = study_of(tmp_path / "a.study", [down(5), down(5, x=100), down(9, score=0.36)])
    query, camera = Query(study), camera_of()
    (faint, why), (left, _), _ = for_review(query.counts(camera))
    assert why == "faint"
    made = [
        study.correct(correction)
        for correction in (
            amendment(camera, faint, None),
            amendment(camera, left, "bus"),
            addition(camera, 30, ACROSS, "out", "truck"),
        )
    ]
    again = {7: down(5.05, x=102), 8: down(9), 9: down(5, x=322)}
    study.add(Piece("clip", 0, 0, 60), Findings(again, [(0, 60)]), replacing=True)
    follow_renaming(study, camera, "Across", "Moved")
    moved = camera_of([CountLine((0, 250, 640, 250), "Moved")])
    counts = query.counts(moved)
    assert ways(counts) == [("car", "in"), ("bus", "in"), ("truck", "out")]
    assert table(tmp_path, counts, Format())[0]["corrected"] == "3"
    assert "1 of the corrections" in query.counts(camera).warnings[0]

    made.append(study.correct(amendment(moved, counts.crossings[-1].user, None)))
    assert len(query.counts(moved).crossings) == 2
    for number in made:
        study.take_back(number)
    assert ways(query.counts(moved)) == [("car", "in")] * 3


def test_a_live_cameras_tracks_are_whole_across_commits_and_runs(tmp_path):
    study, camera = Study(tmp_path / "a.study", create=True), camera_of()
    query = Query(study)
    for started in ("08:00", "09:00"):
        log = LiveLog(camera, study, datetime.fromisoformat(f"2026-05-04 {started}Z"))
        for point in down(300).points:  # where one piece ends
            log.add(Findings({1: Trace([point], {"car": 1}, 1)}, [(point[0] - 0.2, point[0])]))
            log.commit()
            query.counts(camera := log.camera)
    counts = query.counts(camera)
    assert [crossing.time_s for crossing in counts.crossings] == pytest.approx([300, 3900])
    assert counts.watched_s(0, 7200) == pytest.approx(4.4)


def test_names_stay_text_and_corrections_are_marked_in_the_workbook(tmp_path):
    names = "=1+1", "Counts!A1"
    shapes = [CountLine((0, 100 * n, 640, 100 * n), name, "@北") for n, name in enumerate(names, 1)]
    camera = camera_of([*shapes, Zone(((0, 0), (640, 0), (640, 200)), "http://example.com")], ROAD)
    study = study_of(tmp_path / "a.study", [down(5), down(9)])
    study.correct(amendment(camera, Query(study).counts(camera).users[0], "bus"))
    counts = Query(study).counts(camera)
    save_report(tmp_path / "a.xlsx", [Report(counts, None)], Format())
    with zipfile.ZipFile(tmp_path / "a.xlsx") as file:
        parts = {name: file.read(name).decode(errors="ignore") for name in file.namelist()}
    sheets = re.findall(r'<sheet name="(\w+)"', parts["xl/workbook.xml"])
    assert sheets == ["Summary", "Charts", "Counts", "Movements", "Zones", "Stays", "Speeds", "Crossings"]
    texts = re.findall(r"<t>(.*?)</t>", parts["xl/sharedStrings.xml"])
    assert {*names, "@北", "was car", "incomplete, 1 corrected"} <= set(texts)
    assert not any(re.search("<f>|<hyperlink", text) for name, text in parts.items() if "worksheets" in name)
    assert not any(re.search("<c:title><c:tx><c:strRef>", text) for text in parts.values())
    assert table(tmp_path, counts, Format())[0]["line"] == "'=1+1"


def test_what_is_no_study_or_a_newer_one_is_refused_and_left_alone(tmp_path):
    text, other, newer = (tmp_path / f"{name}.study" for name in "abc")
    text.write_text("my notes, which are long enough to have a header")
    sqlite3.connect(other).executescript("CREATE TABLE mine (a)").connection.close()
    study_of(newer, []).close()
    sqlite3.connect(newer).executescript("PRAGMA user_version = 2").connection.close()
    for path, cause in ((text, "not a database"), (other, "not a study"), (newer, "later release")):
        before = path.read_bytes()
        with pytest.raises(StudyError, match=cause):
            Study(path, create=True)
        assert path.read_bytes() == before
