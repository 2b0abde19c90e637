"""The process that runs a depth driver: a pickled request on stdin, pickled answers on stdout.

The drivers crash on damaged recordings, hang at exit, change directory and print to stdout. Apart, they
cost the application none of that. The process ends when its stdin closes.
"""

import os
import pickle
import queue
import signal
import threading
import time
from contextlib import closing, suppress
from typing import BinaryIO

from pipeline.sources.base import SourceError
from pipeline.sources.depth import freenect_driver, openni_driver
from pipeline.sources.depth.messages import Driver, Request
from pipeline.sources.depth.usb import why_no_sensor

_GRACE_S = 1.0  # for a driver to stop its streams


def _open(request: Request) -> Driver:
    if request.recording:
        return openni_driver.Recording(request.uri, request.start_s)
    if request.driver == "openni":
        return openni_driver.Sensor(request.uri)
    kinects = [
        uri for uri, name in openni_driver.status().devices if "kinect" in name.lower() or "045e" in uri
    ]
    others = [uri for uri, _ in openni_driver.status().devices]
    freenect = freenect_driver.status()
    if others and (kinects or not freenect.devices):
        try:
            return openni_driver.Sensor((kinects or others)[0])
        except SourceError:
            if not freenect.devices:
                raise
    if freenect.library is None:
        raise SourceError(f"No Kinect can be opened. {freenect.problem} {why_no_sensor()}".strip())
    return freenect_driver.Sensor()


def _send_all(outbox: "queue.Queue[object]", answers: BinaryIO) -> None:
    while True:
        answer = outbox.get()
        with suppress(OSError):  # the application has gone, and stdin says so too
            pickle.dump(answer, answers, protocol=5)
            answers.flush()
        outbox.task_done()


def _await_stop(requests: BinaryIO, stop: threading.Event) -> None:
    requests.read()
    stop.set()
    time.sleep(_GRACE_S)
    os._exit(0)


def _serve(request: Request, outbox: "queue.Queue[object]", stop: threading.Event) -> None:
    if request.driver == "survey":
        outbox.put((openni_driver.status(), freenect_driver.status()))
        return
    with closing(_open(request)) as driver:
        outbox.put(driver.description)
        for shot in driver.shots():
            if stop.is_set():
                return
            with suppress(queue.Full):  # USB cannot wait, so a live shot that finds no room is dropped
                outbox.put(shot, block=request.recording)
        outbox.put(None)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the application's to handle
    # The drivers get neither pipe. On Windows a DLL cannot even load while a thread waits on the real stdin.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    request = pickle.load(requests)
    outbox: queue.Queue[object] = queue.Queue(maxsize=2)
    stop = threading.Event()
    threading.Thread(target=_send_all, args=(outbox, answers), daemon=True).start()
    threading.Thread(target=_await_stop, args=(requests, stop), daemon=True).start()
    try:
        _serve(request, outbox, stop)
    except SourceError as error:
        outbox.put(SourceError(str(error)))
    outbox.join()
    os._exit(0)  # past the drivers' own exit handlers, which can hang


if __name__ == "__main__":
    main()
