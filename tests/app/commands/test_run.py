import os
import signal
import subprocess
import sys

import pytest

from pipeline.model import registry
from pipeline.opening import open_source
from tests.app.conftest import COMMAND
from tests.cameras import NetworkCamera
from tests.faces import david, iou
from tests.media import write_video
from tests.pipeline.sessions.scripted import Scripted, record, steady
from tests.pipeline.test_memory import remember
from tests.systems import needs_linux, sends_signals
from tests.waiting import wait_until


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "vidéo [red] 東京.mkv", frames=20)


def without_display(**extra):
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return {name: value for name, value in os.environ.items() if name not in names} | extra


def test_a_face_in_real_video_gives_one_event_a_frame_and_the_same_each_time(kinesight, data):
    video, truth = david(data)
    first, second = (kinesight("run", video, "--track", "128,79,64,78") for _ in range(2))
    assert first.returncode == 0
    assert [(event["type"], event["frame"]) for event in first.events] == [("face", n) for n in range(471)]
    assert (
        sum(iou(e.get("xyxy"), box) >= 0.5 for e, box in zip(first.events, truth, strict=True)) >= 0.8 * 471
    )
    assert first.stdout == second.stdout
    assert "471 frames" in first.stderr


def test_a_box_may_be_typed_loosely_and_start_later(kinesight, clip):
    done = kinesight("run", clip, "--track", "(10, 10, 60.0, 50) @ 0.5s")
    assert (done.events[0]["frame"], done.events[0]["xyxy"]) == (15, [10, 10, 70, 60])
    assert clip.name in done.stderr


def test_events_arrive_as_osc_in_shares_of_the_frame(kinesight, clip, osc_inbox):
    kinesight("run", clip, "--track", "40,30,80,60", "--osc", osc_inbox.address)
    assert len(osc_inbox.take()) in (20, 21)  # a face that is held at the end is then reported gone
    assert osc_inbox.take()[-1][1][0] == 0 and osc_inbox.statuses[-1] == [0, 0]
    assert osc_inbox.take()[0] == ("/kinesight/face", [1, 0.5, 0.5, 0.5, 0.5, 1.0, 0.0])


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--track", "500,10,40,40"], 1, "off the frame"),
        (["--track", "10,10,3,3"], 1, "too small"),
        (["--track", "10,10,40,40@9"], 1, "lasts 0.7 s"),
        (["--models", "vehicles", "--device", "cuda"], 1, "CUDA cannot be used"),
        (["--track", "10,10,40"], 2, "X,Y,W,H"),
        (["--models", "cars"], 2, "not one of"),
        (["--osc", "9000:host"], 2, "HOST:PORT"),
    ],
)
def test_a_mistake_gets_one_message_with_its_cause(kinesight, clip, options, code, cause):
    done = kinesight("run", clip, *options, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr
    assert done.stderr.lower().count("error:") == 1


def test_a_file_cut_short_is_used_and_reported(kinesight, tmp_path):
    path = write_video(tmp_path / "cut.mkv", frames=200)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    done = kinesight("run", path, "--track", "10,10,60,50")
    assert done.returncode == 0 and 50 < len(done.events) < 150
    assert "warning: cut.mkv is cut short" in done.stderr


@pytest.mark.parametrize("ending", [pytest.param("ctrl-c", marks=sends_signals), "closed pipe"])
def test_a_live_run_ends_cleanly(ending):
    with NetworkCamera("rtsp", login="admin:hunter2") as camera:
        arguments = [*COMMAND, "--debug", "run", camera.url, "--track", "10,10,60,50"]
        process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert '"face"' in process.stdout.readline()
        if ending == "ctrl-c":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
        assert process.wait(10) == 0
    errors = process.stderr.read()
    assert "hunter2" not in errors
    assert "frames in" in errors if ending == "ctrl-c" else errors == ""


@pytest.fixture
def camera_down():
    camera = NetworkCamera("rtsp").start()  # which takes a free port
    camera.stop()
    yield camera
    camera.stop()


def test_a_recording_waits_for_a_stream_that_is_down(camera_down, tmp_path):
    arguments = [*COMMAND, "run", camera_down.url, "--track", "10,10,60,50", "--record", tmp_path / "take"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline().startswith(f"warning: {camera_down.url} ")
            assert "Waiting for it" in process.stderr.readline()
            camera_down.start()
            assert process.stderr.readline() == f"{camera_down.url} is up.\n"
            assert '"face"' in process.stdout.readline()
            wait_until((tmp_path / "take/color.mkv").exists)
        finally:
            process.kill()


@sends_signals
def test_a_recording_that_is_stopped_while_it_waits_leaves_nothing(camera_down, tmp_path):
    arguments = [*COMMAND, "run", camera_down.url, "--record", tmp_path / "take"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.terminate()
        assert "nothing was recorded" in process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [])


def test_without_a_recording_a_stream_that_is_down_is_an_error(kinesight, camera_down):
    done = kinesight("run", camera_down.url)
    assert done.returncode == 1 and done.stderr.startswith(f"error: {camera_down.url} ")


def test_an_address_without_its_scheme_does_not_show_its_password(kinesight):
    assert (
        kinesight("run", "admin:hunter2@camera/live").stderr == f"error: camera{os.sep}live does not exist.\n"
    )


@needs_linux("other systems always have a display")
def test_with_no_display_the_demo_runs_once_without_a_window(kinesight):
    done = kinesight(env=without_display())
    assert (done.returncode, done.stdout) == (0, "")
    assert "no display" in done.stderr and "600 frames" in done.stderr


@needs_linux("other systems always have a display")
def test_a_display_that_does_not_answer_gets_a_message(kinesight):
    done = kinesight("demo", env=without_display(DISPLAY="/nowhere:0"))
    assert done.returncode == 1 and "check DISPLAY" in done.stderr


def test_help_imports_nothing_slow():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "app", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "doctor" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "cv2", "av", "numba", "PySide6", "torch", "onnxruntime"}


def test_doctor_runs_every_model(kinesight):
    done = kinesight("doctor")
    assert done.returncode == 0
    assert done.stdout.count("runs on") == len(registry.specs())


@needs_linux("only there can a file's name be other than Unicode")
def test_a_name_that_is_not_utf8_or_starts_with_a_tilde_plays_and_records(kinesight, clip, tmp_path):
    name = os.fsdecode(b"~caf\xe9.mkv")
    clip.rename(tmp_path / name)
    done = kinesight("run", name, "--record", "~take", cwd=tmp_path)
    assert done.returncode == 0
    assert "~caf?.mkv" in (tmp_path / "~take/session.json").read_text()


def test_following_the_gesturer_switches_that_model_on_and_prints_only_faces(kinesight, tmp_path):
    with open_source("demo") as demo:
        scene = Scripted(steady(3), lambda _: demo.info.size_wh, lambda _: demo.read().depth_mm)
        record(tmp_path, scene)
    done = kinesight("run", tmp_path, "--track", "10,10,60,50", "--follow-gesturer")
    assert [event["type"] for event in done.events] == ["face"] * 3
    assert "gesturer (CPU)" in done.stderr and "does nothing" not in done.stderr


def test_it_says_when_remembered_lines_and_calibrations_are_in_use(kinesight, tmp_path):
    remember(video := write_video(tmp_path / "street.mp4", frames=2))
    said = kinesight("run", video, "--models", "vehicles").stderr
    assert "Using the calibration remembered for street.mp4 (road)." in said
    assert "Using the counting lines remembered for street.mp4." in said
