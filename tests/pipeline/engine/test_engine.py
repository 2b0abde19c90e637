import threading
import time
from itertools import pairwise

import pytest

from pipeline.engine.engine import Engine
from pipeline.engine.report import Outcome, Report
from pipeline.engine.worker import State
from pipeline.errors import KinesightError
from pipeline.frame import Result
from pipeline.model import registry
from pipeline.model.analyzer import Analyzer
from pipeline.model.spec import ModelSpec
from pipeline.opening import open_source
from pipeline.options import Options
from tests.cameras import NetworkCamera
from tests.media import picture_number, write_video
from tests.models import spec_of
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
    uses = ("slow",)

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

    def make(*kinds, frames=30, spec=None, realtime=False, paused=False, prepare=lambda engine: None):
        engine = Engine(open_source(spec or write_video(tmp_path / "clip.mkv", frames)), Options(), realtime)
        engines.append(engine)
        engine.heard, engine.shown, engine.told = [], [], []
        engine.results.subscribe("test", lambda item: engine.heard.append((item.model, item.result.detail)))
        engine.display = engine.shown.append
        engine.notices.subscribe("test", engine.told.append)
        engine.enable(*(kind if isinstance(kind, ModelSpec) else spec_of(kind) for kind in kinds))
        prepare(engine)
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
    assert engine.heard == [*((name, n) for n in range(30) for name in ("echo", "slow")), ("echo", "end")]
    assert all(meter.skipped == 0 for meter in engine.stage_meters().values())


def test_a_model_that_fails_leaves_the_others_running(start):
    engine = start(Breaks, Numbers)
    assert engine.ended.wait(30)
    assert (engine.workers["breaks"].state, engine.workers["breaks"].failure) == (State.FAILED, "it broke")
    assert [n for name, n in engine.heard if name == "breaks"] == list(range(5))
    assert [n for name, n in engine.heard if name == "numbers"] == list(range(30))


def test_a_source_that_cannot_feed_a_model_is_refused(start):
    needs_depth = spec_of(Numbers, refusal=lambda source, _: None if source.has_depth else "it needs depth")
    with pytest.raises(KinesightError, match="it needs depth"):
        start(needs_depth)


def test_live_a_slow_model_skips_frames_and_holds_nothing_back(start):
    gate = threading.Event()

    class Held(Slow):
        def process(self, frame, upstream):
            gate.wait(30)
            return super().process(frame, upstream)

    engine = start(Numbers, Held, realtime=True)
    wait_until(lambda: engine.shown and engine.shown[-1].frame.index == 29)
    own = [s for s in engine.shown if "numbers" in s.results and s.results["numbers"].detail == s.frame.index]
    assert len({scene.frame.index for scene in own}) > 20
    gate.set()
    assert engine.ended.wait(30)
    slow = engine.workers["slow"].meter
    assert (slow.frames, slow.skipped) == (2, 28)
    wait_until(lambda: ("slow", 29) in engine.heard)


def test_a_file_plays_at_its_own_speed_once_the_models_are_loaded(start):
    class LoadsSlowly(Numbers):
        def load(self):
            time.sleep(0.4)
            self.loaded_at = time.perf_counter()

    engine = start(LoadsSlowly, frames=15, realtime=True)
    assert engine.ended.wait(30)
    assert engine.heard[0] == ("numbers", 0)
    assert engine.shown[-1].frame.captured_at - engine.workers["numbers"].analyzer.loaded_at > 13.5 / 30


def test_steps_and_seeks_show_the_right_frame_while_paused(start):
    engine = start(Numbers, realtime=True, paused=True)

    def shows(number):
        results = engine.shown[-1].results if engine.shown else {}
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
    assert all(a.frame.position <= b.frame.position for a, b in pairwise(engine.shown[:]))


def test_a_model_started_while_paused_takes_the_frame_on_show_and_goes_when_stopped(start):
    engine = start(realtime=True, paused=True)
    wait_until(lambda: engine.shown)
    engine.enable(spec_of(Slow))
    worker = engine.workers["slow"]
    wait_until(lambda: "slow" in engine.shown[-1].results)
    engine.disable("slow")
    wait_until(lambda: not engine.shown[-1].results and not worker.thread.is_alive())
    wait_until(lambda: engine.heard == [("slow", 0)])


def test_a_refused_command_is_reported_and_the_model_goes_on(start):
    def refuse(_):
        raise KinesightError("too small")

    engine = start(Numbers, realtime=True, paused=True)
    engine.call("numbers", refuse)
    wait_until(lambda: engine.told)
    assert (engine.told[0].text, engine.workers["numbers"].state) == ("too small", State.RUNNING)


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_stream_that_is_stopped_and_restarted_resumes_by_itself(start, scheme):
    with NetworkCamera(scheme) as camera:
        engine = start(Numbers, spec=camera.url)
        wait_until(lambda: len(engine.heard) > 5)
        camera.stop()
        wait_until(lambda: engine.told)
        time.sleep(0.5)
        before = engine.capture.meter.frames
        camera.start()
        wait_until(lambda: engine.capture.meter.frames > before + 8 and engine.shown[-1].frame.epoch)
        frames = list({scene.frame.index: scene.frame for scene in engine.shown[:]}.values())
        assert [notice.level for notice in engine.told] == ["warning", "info"]
    assert all(a.time_s <= b.time_s for a, b in pairwise(frames))
    assert max(b.time_s - a.time_s for a, b in pairwise(frames)) > 0.5
    wait_until(lambda: engine.workers["numbers"].analyzer.resets == 1)


@pytest.mark.parametrize("jump_s", [3600, 120, -3600])
def test_a_stream_whose_clock_is_set_keeps_to_the_time_that_has_passed(start, jump_s):
    with NetworkCamera("rtsp") as camera:
        started = time.monotonic()
        engine = start(Numbers, spec=camera.url)
        wait_until(lambda: engine.shown)
        camera.clock_s = jump_s
        wait_until(lambda: sum(scene.frame.epoch for scene in engine.shown[:]) > 5)
        frames = [scene.frame for scene in engine.shown[:]]
        passed_s = time.monotonic() - started
    assert all(a.time_s <= b.time_s for a, b in pairwise(frames))
    assert frames[-1].time_s < passed_s + 1
    # Its own timestamps hold again after the jump.
    after = [frame for frame in frames if frame.epoch == frames[-1].epoch == 1]
    assert after[-1].time_s - after[0].time_s == pytest.approx((after[-1].index - after[0].index) / 30)


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_refused_reconnection_names_its_cause_once_and_goes_on_trying(start, scheme):
    with NetworkCamera(scheme, login="admin:hunter2") as camera:
        engine = start(Numbers, spec=camera.url)
        wait_until(lambda: engine.shown)
        camera.stop()
        camera.login = "admin:changed"
        camera.start()
        wait_until(lambda: camera.refusals >= 2)
        camera.login = "admin:hunter2"
        wait_until(lambda: engine.told and "is back" in engine.told[-1].text)
    texts = [notice.text for notice in engine.told]
    assert sum("refused access. Check the user and password" in text for text in texts) == 1
    assert "hunter2" not in "".join(texts)


def test_a_stream_that_stalls_or_changes_size_says_so(start):
    with NetworkCamera("http") as camera:
        engine = start(Numbers, spec=camera.url)
        wait_until(lambda: engine.heard)
        camera.stalled = True
        wait_until(lambda: engine.told)
        assert "stopped sending" in engine.told[0].text
        camera.size_wh, camera.stalled = (320, 200), False
        wait_until(lambda: engine.shown[-1].frame.size_wh == (320, 200))
        assert "changed size to 320×200" in engine.told[-1].text
        wait_until(lambda: engine.workers["numbers"].analyzer.resets)


@pytest.mark.parametrize("state", ["stalled", "gone", "busy model"])
def test_closing_takes_under_two_seconds(start, state):
    with NetworkCamera("rtsp") as camera:
        engine = start(Stuck if state == "busy model" else Numbers, spec=camera.url)
        wait_until(lambda: engine.shown)
        camera.stalled = state == "stalled"
        if state == "gone":
            camera.stop()
        time.sleep(0.3)
        started = time.monotonic()
        engine.close()
        assert time.monotonic() - started < 2


class Follower(Slow):
    """Reports its frame's number beside the one that the model it requires has read."""

    name, requires, delay_s = "follower", ("slow",), 0.0

    def process(self, frame, upstream):
        return Result.of(frame, detail=(frame.index, upstream["slow"].detail))


@pytest.fixture
def register(monkeypatch):
    return lambda kind: monkeypatch.setitem(registry.specs(), kind.name, spec_of(kind))


@pytest.mark.parametrize("realtime", [False, True])
def test_a_required_model_is_switched_on_unpublished_and_gives_the_same_frame(start, register, realtime):
    class Slower(Slow):
        delay_s = 0.08 * realtime

    register(Slower)
    engine = start(Follower, realtime=realtime)
    wait_until(lambda: engine.ended.is_set() and engine.heard[-1] == ("follower", (29, 29)))
    assert all(name == "follower" and own == theirs for name, (own, theirs) in engine.heard)
    assert len(engine.heard) < 30 if realtime else len(engine.heard) == 30
    assert list(engine.shown[-1].results) == ["follower"]


def test_a_required_model_runs_until_nothing_wants_it(start, register):
    register(Slow)
    engine = start(Follower, realtime=True, paused=True)
    slow = engine.workers["slow"]
    engine.enable(registry.specs()["slow"])
    wait_until(lambda: engine.shown and set(engine.shown[-1].results) == {"slow", "follower"})
    engine.disable("slow")
    assert engine.workers["slow"] is slow and list(engine.wanted) == ["follower"]
    engine.disable("follower")
    wait_until(lambda: not slow.thread.is_alive())


def test_a_model_fails_with_the_one_that_it_requires(start, register):
    register(type("Broken", (Breaks,), {"name": "slow"}))
    engine = start(Follower)
    assert engine.ended.wait(30)
    assert "needs slow" in engine.workers["follower"].failure
    assert engine.heard == [("follower", (n, n)) for n in range(5)]


@pytest.mark.parametrize("link", ["requires", "uses"])
def test_models_that_wait_for_one_another_are_refused(start, register, link):
    register(type("Circular", (Slow,), {link: ("follower",)}))
    with pytest.raises(KinesightError, match=r"wait for one another: (follower|slow) → "):
        start(Follower)


def test_the_cores_are_shared_out_again_as_models_come_and_go(start, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(5), raising=False)
    engine = start(Slow, realtime=True, paused=True)
    analyzer = engine.workers["slow"].analyzer
    assert analyzer.options.threads == 4
    engine.enable(spec_of(Breaks))
    wait_until(lambda: analyzer.options.threads == 2)
    engine.disable("breaks")
    wait_until(lambda: analyzer.options.threads == 4)


def test_closing_joins_every_thread_and_closes_every_analyzer(start):
    closed, before = [], set(threading.enumerate())

    class Busy(Slow):
        delay_s = 0.3

        def close(self):
            closed.append(self)

    engine = start(Busy, realtime=True)
    wait_until(lambda: engine.shown)
    engine.enable(spec_of(Busy))  # the first is still at its frame
    engine.close()
    assert len(closed) == 2 and set(threading.enumerate()) <= before


def test_a_run_ends_as_finished_stopped_or_failed(start):
    finished, failed, stopped = (
        start(Numbers),
        start(Breaks, Numbers),
        start(Numbers, realtime=True, paused=True),
    )
    wait_until(lambda: finished.ended.is_set() and failed.ended.is_set() and stopped.report().frames)
    for engine in (finished, failed, stopped):
        engine.close()
    assert finished.report() == Report(Outcome.FINISHED, 30, pytest.approx(29 / 30, abs=0.001))
    assert (failed.report().outcome, failed.report().cause) == (Outcome.FAILED, "it broke")
    assert stopped.report() == Report(Outcome.STOPPED, 1, 0.0)


def test_live_a_stalled_consumer_alone_loses_results_which_are_counted(start, monkeypatch):
    monkeypatch.setattr("pipeline.engine.engine.QUEUED_RESULTS", 10)
    gate, taken = threading.Event(), []

    def stall(item):
        gate.wait(30)
        taken.append(item.result.detail)

    engine = start(Numbers, realtime=True, prepare=lambda e: e.results.subscribe("the reader", stall))
    wait_until(lambda: ("numbers", 29) in engine.heard and engine.told)
    gate.set()
    engine.close()
    assert engine.results.losses() == {"the reader": len(engine.heard) - 11}
    assert taken[1:] == [number for _, number in engine.heard[-10:]]
    assert [notice.text for notice in engine.told] == ["the reader cannot keep up, and is losing results."]


def test_offline_a_slow_consumer_loses_nothing(start, monkeypatch):
    monkeypatch.setattr("pipeline.engine.engine.QUEUED_RESULTS", 2)
    taken = []

    def dawdle(item):
        time.sleep(0.01)
        taken.append(item.result.detail)

    assert start(Numbers, prepare=lambda e: e.results.subscribe("the reader", dawdle)).ended.wait(30)
    assert taken == list(range(30))


@pytest.mark.parametrize("realtime", [False, True])
@pytest.mark.parametrize("channel", ["results", "scenes"])
def test_a_consumer_that_raises_is_named_and_stops_nothing_else(start, channel, realtime):
    def raises(_):
        raise KinesightError("it broke")

    engine = start(
        Numbers, realtime=realtime, prepare=lambda e: getattr(e, channel).subscribe("the study", raises)
    )
    wait_until(lambda: engine.ended.is_set() and engine.told and ("numbers", 29) in engine.heard)
    assert (engine.shown[-1].frame.index, engine.workers["numbers"].failure) == (29, None)
    assert [(notice.level, notice.text) for notice in engine.told] == [
        ("error", "the study failed: it broke")
    ]
