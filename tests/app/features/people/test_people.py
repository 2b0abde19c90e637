import csv

import cv2

from app.features.sessions.painting import ExportPainter
from pipeline.analyzers.people.events import Hand, PeopleEvent, Person
from pipeline.frame import Frame, Result, Scene
from pipeline.sources.demo.stage import Stage


def test_people_are_printed_recorded_and_exported_with_nothing_from_litert_on_stderr(kinesight, tmp_path):
    (folder := tmp_path / "shot").mkdir()
    for i in range(3):
        cv2.imwrite(str(folder / f"{i}.bmp"), Stage().render(2 + i / 30)[0][..., ::-1])
    done = kinesight("run", folder, "--fps", 30, "--models", "people", "--record", tmp_path / "take")
    assert [len(event["people"]) for event in done.events] == [3, 3, 3] and "INFO" not in done.stderr
    waver = min(done.events[0]["people"], key=lambda person: person["xyxy"][0])
    assert len(waver["body"]) == 33 and {len(hand["points"]) for hand in waver["hands"]} == {21}
    kinesight("export", tmp_path / "take", tmp_path / "take.csv")
    rows = list(csv.DictReader((tmp_path / "take.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 9 and (str(waver["id"]), "palm") in {(row["id"], row["right_pose"]) for row in rows}


def test_a_lone_hand_is_drawn_where_it_is_from_its_event_alone(qapp):
    frame = Frame(0, 0.0, Stage().render(0)[0])
    points = tuple((100.0 + 15 * (i // 4), 300.0 - 20 * (i % 4), 0.0) for i in range(21))
    hands = (Hand(side="left", points=points, pose="palm", pinch=0.0),)
    event = PeopleEvent(**frame.stamp(), people=(Person(id=1, xyxy=(100, 240, 175, 300), hands=hands),))
    painted = ExportPainter()(Scene(frame, {"people": Result.of(frame, event)}), (), frame.size_wh)
    changed = (painted != frame.color_rgb).any(axis=2)
    assert changed[240:300, 100:175].sum() > 500 and not changed[:, 200:].any()


def test_the_panel_lists_each_person_with_their_hands_poses(open_window, qtbot):
    window = open_window("demo", models=("people",))
    panel = window.panels["people"]

    def shown():
        return [row for row in panel.rows if row.isVisible()]

    qtbot.waitUntil(
        lambda: any(row.poses["right"].text() == "Right: Palm" for row in shown()), timeout=120_000
    )
    assert all(row.title.text().startswith("Person ") for row in shown())
    panel.toggle.trigger()
    qtbot.waitUntil(lambda: not shown())
