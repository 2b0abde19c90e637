import threading
import weakref

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline.engine.ring import Ring, Wake
from pipeline.frame import Frame


def drain(reader):
    return [frame.index for frame in iter(lambda: reader.get(0), Wake.IDLE)]


@given(backlog=st.integers(1, 6), puts=st.lists(st.booleans(), max_size=60))
def test_each_frame_is_read_in_order_or_counted_as_skipped(backlog, puts):
    ring = Ring(lossless=False)
    reader, eager = ring.reader(backlog), ring.reader(1)
    taken, written = [], 0
    for put in puts:
        if put:
            ring.put(Frame(written, 0.0))
            assert drain(eager) == [written]
            written += 1
        elif isinstance(frame := reader.get(0), Frame):
            assert written - frame.index <= backlog
            taken.append(frame.index)
    taken += drain(reader)
    assert taken == sorted(set(taken))
    assert (len(taken) + reader.skipped, eager.skipped) == (written, 0)


def test_a_lossless_writer_waits_until_its_reader_reads_or_leaves():
    ring = Ring(lossless=True)
    reader = ring.reader(2)
    writer = threading.Thread(target=lambda: [ring.put(Frame(index, 0.0)) for index in range(50)])
    writer.start()
    assert [reader.get(5).index for _ in range(20)] == list(range(20))
    assert writer.is_alive()
    reader.close()
    writer.join(5)
    assert ring.latest.index == 49


def test_the_end_comes_once_after_the_last_frame_also_to_a_late_reader():
    ring = Ring(lossless=False)
    ring.put(Frame(0, 0.0))
    ring.end()
    reader = ring.reader(1, from_latest=True)
    assert [reader.get(0).index, reader.get(0), reader.get(0)] == [0, Wake.END, Wake.IDLE]


def test_frames_that_every_reader_has_read_are_freed():
    ring = Ring(lossless=False)
    reader = ring.reader(100)
    ring.put(Frame(0, 0.0, np.zeros((2, 2, 3), np.uint8)))
    pixels = weakref.ref(reader.get(0).color_rgb)
    ring.put(Frame(1, 0.0))
    assert pixels() is None


def test_models_get_no_frame_while_the_recorder_is_falling_behind():
    ring = Ring(lossless=False)
    recorder, model, tracker = ring.reader(12, urgent=True), ring.reader(1), ring.reader(4)
    for index in range(4):
        ring.put(Frame(index, 0.0))
    assert (drain(model), drain(tracker)) == ([], [0, 1, 2, 3])
    recorder.get(0)
    assert drain(model) == [3]
