import csv
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from pipeline.counting.cameras import Wishes
from pipeline.counting.job import Job, Order
from pipeline.errors import KinesightError
from pipeline.traffic.site import CountLine, Site, save_site
from pipeline.traffic.study import Study
from tests.cameras import NetworkCamera
from tests.media import write_video
from tests.roads import down, study_of
from tests.systems import program

LINE = CountLine((0, 60, 160, 60))


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def count(*sources, output, stop=lambda: False, lines=(LINE,), **more):
    """In this process. Gives the job, its counts and its messages."""
    said = []
    with Job(
        Order(list(map(str, sources)), output, Wishes(lines), **{"jobs": 1, **more}), said.append
    ) as job:
        return job, job.run(stop, lambda *_: None), "\n".join(notice.text for notice in said)


@pytest.fixture(scope="module")
def gate(data, tmp_path_factory):
    """One car drives up the picture, and is on the site's line where the first file ends."""
    folder = tmp_path_factory.mktemp("cameras") / "gate"
    folder.mkdir()
    for start_s, name in ((4.5, "08-00-00"), (6.5, "08-00-02")):
        cut = ["-ss", str(start_s), "-t", "2", "-i", data / "vehicles/videos/intel-car-detection.mp4"]
        small = ["-vf", "fps=4,scale=256:144", "-map_metadata", "-1", folder / f"2026-05-04_{name}.mp4"]
        subprocess.run([program("ffmpeg"), "-v", "error", *cut, *small], check=True)
    save_site(Site(size_wh=(768, 432), lines=(CountLine((0, 216, 768, 216), "Gate"),)), folder / "site.json")
    return folder


def test_a_folder_is_one_recording_and_an_unreadable_file_is_named(kinesight, gate, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    done = kinesight("count", gate, tmp_path / "broken.mp4", "--output", tmp_path / "out.csv", "--jobs", 2)
    assert done.returncode == 1 and "broken.mp4" in done.stderr
    (row,) = rows(tmp_path / "out.csv")
    assert [row[name] for name in ("camera", "line", "watched_s", "total")] == ["gate", "Gate", "4.0", "1"]
    assert row["start"].startswith("2026-05-04 08:00:00") and row["complete"] == "no"


def test_a_stopped_job_carries_on_and_a_cluster_gives_the_same(gate, tmp_path):
    from distributed import LocalCluster

    def pieces():
        with Study(tmp_path / "out.study") as study:
            return [piece.id for clip in study.cameras()[0].clips for piece in study.pieces(clip.key)]

    output = tmp_path / "out.csv"
    assert count(gate, output=output, lines=(), stop=pieces)[0].unfinished or len(pieces()) == 2
    first = pieces()[0]
    assert not count(gate, output=output, lines=())[0].unfinished
    assert first in pieces() and rows(output)[0]["total"] == "1"
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        count(gate, output=tmp_path / "dask.csv", lines=(), scheduler=cluster.scheduler_address)
    assert (tmp_path / "dask.csv").read_text() == output.read_text()


def test_what_the_window_set_outlasts_the_command_and_an_earlier_file(tmp_path):
    folder, output = tmp_path / "gate", tmp_path / "out.csv"
    folder.mkdir()
    write_video(folder / "b.mp4", frames=2, fps=1)
    count(folder, output=output)
    with Study(tmp_path / "out.study") as study:
        (camera,) = study.cameras()
        site = camera.site.adding([CountLine((0, 9, 160, 9), "Drawn")])
        start = datetime(2026, 5, 4, 8, 0, 10, tzinfo=UTC)
        study.keep_camera(replace(camera, site=site, started_at=start, edited=True))
    write_video(folder / "a.mp4", frames=3, fps=1)
    (counts,) = count(folder, output=output)[1]
    assert counts.camera.started_at.second == 7
    with Study(tmp_path / "out.study") as study:
        assert study.cameras()[0].site == site


def test_only_its_own_untouched_output_is_replaced(tmp_path):
    study, output = tmp_path / "a.study", tmp_path / "out.csv"
    study_of(study, [down(5)]).close()
    for _ in range(2):
        count(study, output=output, lines=(), identity="one command")
    with pytest.raises(KinesightError, match="--force"):
        count(study, output=output, identity="another")
    output.write_text("edited")
    with pytest.raises(KinesightError, match="--force"):
        count(study, output=output, lines=(), identity="one command")
    assert output.read_text() == "edited"
    count(study, output=output, lines=(), force=True)
    assert rows(output)[0]["car_in"] == "1"


@pytest.mark.parametrize(
    ("lines", "cause"), [((), "no line or zone"), ((CountLine((0, 500, 160, 500)),), "outside the 160×120")]
)
def test_what_cannot_be_counted_is_refused_and_leaves_nothing_behind(tmp_path, lines, cause):
    video = write_video(tmp_path / "road.mp4", frames=3)
    with pytest.raises(KinesightError, match=cause):
        count(video, output=tmp_path / "out.csv", lines=lines)
    assert list(tmp_path.iterdir()) == [video]


def test_streams_are_waited_for_and_what_they_showed_outlasts_a_kill(tmp_path):
    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.2)

    output = tmp_path / "out.csv"
    with NetworkCamera("http", "user:secret") as first, NetworkCamera("http") as late:
        late.stop()
        words = ["count", first.url, late.url, "--line", "0,60,160,60", "--output", output]
        with subprocess.Popen(
            [sys.executable, "-m", "app", *words], stderr=subprocess.PIPE, encoding="utf-8"
        ) as process:
            try:
                assert any("Waiting" in line for line in process.stderr)
                late.start()
                until(lambda: output.exists() and len({row["camera"] for row in rows(output)}) == 2)
            finally:
                process.kill()
    _, cameras, _ = count(tmp_path / "out.study", output=tmp_path / "again.csv")
    assert [bool(counts.seen) for counts in cameras] == [True, True]
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir() if file.is_file())
