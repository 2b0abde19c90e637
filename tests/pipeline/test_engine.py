import threading
import time
from itertools import pairwise

import pytest

from pipeline.analyzers.base import Analyzer
from pipeline.engine import Engine
from pipeline.errors import KinesightError
from pipeline.frame import Result
from pipeline.options import Options
from pipeline.sources import open_source
from pipeline.worker import State
from tests.cameras import NetworkCamera
from tests.media import picture_number, write_video
from tests.waiting import wait_until


class Numbers(Analyzer):
    """Reads the number that each frame spells."""

    name = "numbers"
    every_frame = True
    delay_s = 0.0

    def load(self):
        self.resets = 0

    def process(self, frame, upstream):
        time.sleep(self.delay_s)
        return Result.of(frame, detail=picture_number(frame.color_rgb))

    def reset(self):
        self.resets += 1


class Slow(Numbers):
    name = "slow"
    every_frame = False
    delay_s = 0.004


class Stuck(Slow):
    delay_s = 3.0


class Echo(Numbers):
    name = "echo"
    reads = ("slow",)

    def process(self, frame, upstream):
        return Result.of(frame, detail=upstream["slow"].detail if upstream else None)

    def finish(self, last):
        return Result.of(last, detail="end")


class Breaks(Slow):
    name = "breaks"

    def process(self, frame, upstream):
        if frame.index >= 5:
            raise KinesightError("it broke")
        return super().process(frame, upstream)


@pytest.fixture
def start(tmp_path):
    """Starts an engine that keeps its results, scenes and notices."""
    engines = []

    def make(*kinds, frames=30, spec=None, realtime=False, paused=False):
        engine = Engine(open_source(spec or write_video(tmp_path / "clip.mkv", frames)), Options(), realtime)
        engines.append(engine)
        engine.results, engine.scenes, engine.notices = [], [], []
        engine.on_result.add(lambda name, result: engine.results.append((name, result.detail)))
        engine.on_scene.add(engine.scenes.append)
        engine.on_notice.add(engine.notices.append)
        engine.enable(*kinds)
        if paused:
            engine.capture.step()
        engine.start()
        return engine

    yield make
    for engine in engines:
        engine.close()


def test_offline_nothing_is_dropped_and_a_reader_gets_the_result_of_the_same_frame(start):
    engine = start(Echo, Slow)
    assert engine.ended.wait(30)
    assert engine.results == [*((name, n) for n in range(30) for name in ("echo", "slow")), ("echo", "end")]
    assert all(meter.skipped == 0 for meter in engine.stage_meters().values())


def test_a_model_that_fails_leaves_the_others_running(start):
    engine = start(Breaks, Numbers)
    assert engine.ended.wait(30)
    assert (engine.workers["breaks"].state, engine.workers["breaks"].failure) == (State.FAILED, "it broke")
    assert [n for name, n in engine.results if name == "breaks"] == list(range(5))
    assert [n for name, n in engine.results if name == "numbers"] == list(range(30))


def test_a_source_that_cannot_feed_a_model_is_refused(start):
    class NeedsDepth(Numbers):
        @classmethod
        def refusal(cls, source, options):
            return None if source.has_depth else "it needs depth"

    with pytest.raises(KinesightError, match="it needs depth"):
        start(NeedsDepth)


def test_live_a_slow_model_skips_frames_and_holds_nothing_back(start):
    gate = threading.Event()

    class Held(Slow):
        def process(self, frame, upstream):
            gate.wait(30)
            return super().process(frame, upstream)

    engine = start(Numbers, Held, realtime=True)
    wait_until(lambda: engine.scenes and engine.scenes[-1].frame.index == 29)
    own = [
        s for s in engine.scenes if "numbers" in s.results and s.results["numbers"].detail == s.frame.index
    ]
    assert len({scene.frame.index for scene in own}) > 20
    gate.set()
    assert engine.ended.wait(30)
    slow = engine.workers["slow"].meter
    assert (slow.frames, slow.skipped) == (2, 28)
    assert ("slow", 29) in engine.results


def test_a_file_plays_at_its_own_speed_once_the_models_are_loaded(start):
    class LoadsSlowly(Numbers):
        def load(self):
            time.sleep(0.4)
            self.loaded_at = time.perf_counter()

    engine = start(LoadsSlowly, frames=15, realtime=True)
    assert engine.ended.wait(30)
    assert engine.results[0] == ("numbers", 0)
    assert engine.scenes[-1].frame.captured_at - engine.workers["numbers"].analyzer.loaded_at > 13.5 / 30


def test_steps_and_seeks_show_the_right_frame_while_paused(start):
    engine = start(Numbers, realtime=True, paused=True)

    def shows(number):
        results = engine.scenes[-1].results if engine.scenes else {}
        return "numbers" in results and results["numbers"].detail == number

    wait_until(lambda: shows(0))
    for move, number, resets in [
        (engine.capture.step, 1, 0),
        (lambda: engine.capture.seek(0.5), 15, 1),
        (lambda: engine.capture.step(forward=False), 14, 2),
        (engine.capture.step, 15, 2),
    ]:
        move()
        wait_until(lambda number=number: shows(number))
        assert engine.workers["numbers"].analyzer.resets == resets
    assert engine.capture.meter.frames <= 5


def test_a_loop_is_a_break_in_time(start):
    engine = start(Numbers, frames=6, realtime=True, paused=True)
    engine.capture.loop = True
    engine.capture.pause(False)
    wait_until(lambda: engine.workers["numbers"].meter.frames > 13)
    assert engine.workers["numbers"].analyzer.resets >= 2
    assert all(a.frame.position <= b.frame.position for a, b in pairwise(engine.scenes[:]))


def test_a_model_started_while_paused_takes_the_frame_on_show_and_goes_when_stopped(start):
    engine = start(realtime=True, paused=True)
    wait_until(lambda: engine.scenes)
    engine.enable(Slow)
    worker = engine.workers["slow"]
    wait_until(lambda: "slow" in engine.scenes[-1].results)
    engine.disable("slow")
    wait_until(lambda: not engine.scenes[-1].results and not worker.thread.is_alive())
    assert engine.results == [("slow", 0)]


def test_a_refused_command_is_reported_and_the_model_goes_on(start):
    def refuse(_):
        raise KinesightError("too small")

    engine = start(Numbers, realtime=True, paused=True)
    engine.call("numbers", refuse)
    wait_until(lambda: engine.notices)
    assert (engine.notices[0].text, engine.workers["numbers"].state) == ("too small", State.RUNNING)


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_stream_that_is_stopped_and_restarted_resumes_by_itself(start, scheme):
    with NetworkCamera(scheme) as camera:
        engine = start(Numbers, spec=camera.url)
        wait_until(lambda: len(engine.results) > 5)
        camera.stop()
        wait_until(lambda: engine.notices)
        time.sleep(0.5)
        before = engine.capture.meter.frames
        camera.start()
        wait_until(lambda: engine.capture.meter.frames > before + 8 and engine.scenes[-1].frame.epoch)
        frames = list({scene.frame.index: scene.frame for scene in engine.scenes[:]}.values())
        assert [notice.level for notice in engine.notices] == ["warning", "info"]
    assert all(a.time_s <= b.time_s for a, b in pairwise(frames))
    assert max(b.time_s - a.time_s for a, b in pairwise(frames)) > 0.5
    wait_until(lambda: engine.workers["numbers"].analyzer.resets == 1)


def test_a_stream_that_stalls_or_changes_size_says_so(start):
    with NetworkCamera("http") as camera:
        engine = start(Numbers, spec=camera.url)
        wait_until(lambda: engine.results)
        camera.stalled = True
        wait_until(lambda: engine.notices)
        assert "stopped sending" in engine.notices[0].text
        camera.size_wh, camera.stalled = (320, 200), False
        wait_until(lambda: engine.scenes[-1].frame.size_wh == (320, 200))
        assert "changed size to 320×200" in engine.notices[-1].text
        wait_until(lambda: engine.workers["numbers"].analyzer.resets)


@pytest.mark.parametrize("state", ["stalled", "gone", "busy model"])
def test_closing_takes_under_two_seconds(start, state):
    with NetworkCamera("rtsp") as camera:
        engine = start(Stuck if state == "busy model" else Numbers, spec=camera.url)
        wait_until(lambda: engine.scenes)
        camera.stalled = state == "stalled"
        if state == "gone":
            camera.stop()
        time.sleep(0.3)
        started = time.monotonic()
        engine.close()
        assert time.monotonic() - started < 2
