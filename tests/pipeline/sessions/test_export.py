import csv
import json

import av
import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from pipeline.sessions.export import SUFFIXES
from pipeline.sessions.export.run import export_session
from pipeline.sessions.format import SessionError
from pipeline.sessions.labels import Label, LabelBook
from pipeline.sessions.session import open_session
from tests.media import picture_number
from tests.pipeline.sessions.scripted import Faces, Scripted, depth_of, record, steady

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")  # from within pycocotools


def bare(scene, labels, size_wh):
    return cv2.resize(scene.frame.color_rgb, size_wh)


def export(folder, kind, **settings):
    output = folder.parent / f"out é{SUFFIXES[kind]}"
    export_session(open_session(folder), output, kind, paint=bare, **settings)
    return output


def test_mp4_keeps_each_frames_time_and_is_what_browsers_play(tmp_path):
    times_s = [0, 0.03, 0.1, 0.12, 3.12, 3.15]
    record(tmp_path / "s", Scripted(times_s, lambda _: (321, 241)))
    output = export(tmp_path / "s", "mp4")
    with av.open(output) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.name, stream.cctx.pix_fmt, stream.cctx.width, stream.cctx.height) == (
            "h264",
            "yuv420p",
            322,
            242,
        )
        assert container.duration / 1e6 == pytest.approx(3.183, abs=0.002)
        pictures = list(container.decode(stream))
    assert [picture.time for picture in pictures] == pytest.approx(times_s, abs=0.001)
    assert [picture_number(picture.to_ndarray(format="rgb24")) for picture in pictures] == list(range(6))
    assert output.read_bytes().index(b"moov") < output.read_bytes().index(b"mdat")


def test_a_part_starts_at_zero(folder):
    with av.open(export(folder, "mp4", start_s=0.5, end_s=0.6)) as container:
        found = [(p.time, picture_number(p.to_ndarray(format="rgb24"))) for p in container.decode(video=0)]
    assert found == [(0, 15), (0.033, 16), (0.067, 17), (0.1, 18)]
    with pytest.raises(SessionError, match=r"lasts 1.0 s"):
        export(folder, "csv", start_s=5)


def test_csv_has_a_row_for_each_thing_and_keeps_labels_as_text(folder):
    book = LabelBook(folder)
    book.change(None, Label('@a, "b" c', 0.1, 0.2))
    book.change(None, Label("挥手", 0.5, 0.5))
    with export(folder, "csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))

    def cells(kind, *columns):
        return [tuple(row[column] for column in columns) for row in rows if row["type"] == kind]

    assert cells("sign", "label", "start", "end") == [("'=1+1", "0.2", "0.5")]
    assert cells("label", "label", "frame", "end") == [('\'@a, "b" c', "3", "0.2"), ("挥手", "15", "0.5")]
    assert cells("face", "state", "x1", "y2")[9:11] == [("tracked", "9", "80"), ("lost", "", "")]
    assert cells("vehicles", "frame", "id", "label", "confidence")[2:4] == [
        ("3", "7", "bus", "0.75"),
        ("3", "", "car", "0.75"),
    ]
    assert cells("crossing", "line", "direction") == [("0", "in")]
    assert [float(row["time"]) for row in rows] == sorted(float(row["time"]) for row in rows)


def test_mot_has_confirmed_vehicles_and_the_face_under_different_numbers(folder):
    rows = np.loadtxt(export(folder, "mot"), delimiter=",")
    assert rows[rows[:, 1] == 7].tolist() == [
        [n + 1, 7, n, 10, 40, 20, 0.75, -1, -1, -1] for n in range(0, 30, 3)
    ]
    assert rows[rows[:, 1] != 7].tolist() == [
        [n + 1, 8, n, 40, 30, 40, 0.9, -1, -1, -1] for n in range(30) if not 10 <= n < 15
    ]


def test_a_track_number_that_comes_again_after_a_restart_is_another_track(folder):
    restart = {"type": "action", "frame": 14, "time": 0.467, "action": "start_model", "model": "vehicles"}
    with (folder / "events.jsonl").open("a") as file:
        file.write(json.dumps(restart) + "\n")
    rows = np.loadtxt(export(folder, "mot"), delimiter=",")
    assert rows[rows[:, 6] == 0.75, 1].tolist() == [7] * 5 + [9] * 5


def test_a_face_that_the_tracker_moves_on_to_is_another_track(folder):
    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    events = [e | {"id": 1 + (e["frame"] >= 15)} if e["type"] == "face" else e for e in events]
    (folder / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    rows = np.loadtxt(export(folder, "mot"), delimiter=",")
    assert rows[rows[:, 6] == 0.9, 1].tolist() == [8] * 10 + [9] * 15


def test_pycocotools_reads_the_analysed_frames_with_their_masks(folder):
    output = export(folder, "coco")
    coco = COCO(output / "annotations.json")
    assert [image["frame"] for image in coco.dataset["images"]] == list(range(0, 30, 3))
    image = coco.dataset["images"][2]
    pixels = cv2.imdecode(np.fromfile(output / image["file_name"], np.uint8), cv2.IMREAD_COLOR_RGB)
    assert (picture_number(pixels), image["width"], image["height"]) == (6, 160, 120)
    assert pixels[5, 5, 0] > 240 > 15 > pixels[5, 5, 2]
    found = {coco.cats[a["category_id"]]["name"]: a for a in coco.imgToAnns[image["id"]]}
    assert {name: a["area"] for name, a in found.items()} == {"face": 1200, "bus": 800, "car": 100}
    assert found["bus"]["bbox"] == [6, 10, 40, 20]
    assert coco.annToMask(found["bus"])[10:30, 6:46].all()
    assert all(coco.annToMask(a).sum() == a["area"] for a in found.values())


def test_coco_without_vehicles_has_every_frame_and_depth_alone_stays_exact(tmp_path):
    record(tmp_path / "a/s", Scripted(steady(12)), Faces)
    coco = COCO(export(tmp_path / "a/s", "coco") / "annotations.json")
    assert (len(coco.imgs), len(coco.anns)) == (12, 10)
    record(tmp_path / "b/s", Scripted(steady(2), has_color=False))
    content = np.fromfile(export(tmp_path / "b/s", "coco") / "images/000001.png", np.uint8)
    assert np.array_equal(cv2.imdecode(content, cv2.IMREAD_UNCHANGED), depth_of(1))


def test_coco_fills_an_empty_folder_and_never_one_in_use(folder):
    (folder.parent / "out é").mkdir()
    assert {path.name for path in export(folder, "coco").iterdir()} == {"annotations.json", "images"}
    with pytest.raises(SessionError, match="never overwritten"):
        export(folder, "coco", overwrite=True)


@pytest.mark.parametrize("kind", SUFFIXES)
def test_progress_reaches_the_end_and_a_cancelled_export_leaves_nothing(folder, kind):
    def cancel(done, total):
        if done > 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(folder, kind, progress=cancel)
    assert list(folder.parent.iterdir()) == [folder]
    seen = []
    export(folder, kind, progress=lambda *step: seen.append(step))
    assert seen == sorted(seen) and seen[-1] == (30, 30)


def test_a_file_is_replaced_only_on_request_and_never_one_of_the_session(folder):
    output = export(folder, "csv")
    output.write_text("mine")
    with pytest.raises(SessionError, match="already exists"):
        export(folder, "csv")
    assert output.read_text() == "mine"
    assert "face" in export(folder, "csv", overwrite=True).read_text(encoding="utf-8")
    for name in ("color.mkv", "events.jsonl", "labels.json"):
        with pytest.raises(SessionError, match="part of a session"):
            export_session(open_session(folder), folder / name, "csv", overwrite=True)


def test_tables_are_exported_also_when_the_videos_are_lost(folder):
    for path in folder.glob("*.mkv"):
        path.unlink()
    problems = export_session(open_session(folder), folder / "tracks.txt", "mot")
    assert problems == ["color.mkv is missing.", "depth.mkv is missing."]
    assert len((folder / "tracks.txt").read_text().splitlines()) == 35
