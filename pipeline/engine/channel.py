"""A bounded queue for each consumer, so that none can stall or fail a model, the picture or another."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from pipeline.errors import describe
from pipeline.notice import Notice

T = TypeVar("T")
Notify = Callable[[Notice], None]

_WARN_EVERY_S = 10.0


class Mailbox(Generic[T]):
    """The queue of a consumer that has a thread already, and polls."""

    def __init__(self, name: str, capacity: int) -> None:
        self.name = name  # the subject of messages about it, such as "stdout"
        self.lost = 0
        self.closed = False
        self.warned_at = -_WARN_EVERY_S
        self._capacity = capacity
        self._items: deque[T] = deque()
        self._changed = threading.Condition()

    def put(self, item: T, must_wait: Callable[[], bool]) -> bool:
        """When it is full, waits while `must_wait`, or else drops the oldest item. True if it dropped one."""
        with self._changed:
            waited = must_wait()
            self._changed.wait_for(
                lambda: len(self._items) < self._capacity or self.closed or not must_wait()
            )
            if self.closed:
                return False
            dropped = len(self._items) >= self._capacity and not waited
            if dropped:
                self._items.popleft()
                self.lost += 1
            self._items.append(item)
            self._changed.notify_all()
            return dropped

    def take_all(self) -> list[T]:
        with self._changed:
            items = list(self._items)
            self._items.clear()
            self._changed.notify_all()
            return items

    def wake(self) -> None:
        """Makes a waiting `put` ask `must_wait` again."""
        with self._changed:
            self._changed.notify_all()

    def close(self) -> None:
        """Takes no more items. Those that are queued stay."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()


class Consumer(Mailbox[T]):
    """A queue with a thread that calls `take` on each item. If that raises, the consumer alone stops."""

    def __init__(self, name: str, capacity: int, take: Callable[[T], object], notify: Notify) -> None:
        super().__init__(name, capacity)
        self.failure: str | None = None
        self.thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._take, self._notify = take, notify
        self._busy = False

    def await_idle(self, timeout_s: float) -> bool:
        """Whether it has dealt with every item within that time."""
        with self._changed:
            return self._changed.wait_for(lambda: not (self._items or self._busy), timeout_s)

    def join(self, timeout_s: float) -> None:
        """Closes it. What it has not dealt with in that time is lost."""
        self.close()
        self.thread.join(max(0.0, timeout_s))
        with self._changed:
            self.lost += len(self._items)
            self._items.clear()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._items or self.closed)
                if not self._items:
                    return
                item, self._busy = self._items.popleft(), True
                self._changed.notify_all()
            try:
                self._take(item)
            except Exception as error:  # the thread's boundary
                self.failure = f"{self.name} failed: {describe(error)}"
                self.close()
                self.take_all()
                self._notify(Notice("error", self.failure))


class Channel(Generic[T]):
    """Gives each item to every consumer.

    While it is `lossless`, the publisher waits for a full queue. Otherwise it never waits: the consumer
    loses its oldest item, which is counted, and reported if the channel has a name for its `items`.
    """

    def __init__(self, capacity: int, notify: Notify, lossless: bool = False, items: str = "") -> None:
        self._capacity, self._notify, self._lossless, self._items = capacity, notify, lossless, items
        self._queues: list[Mailbox[T]] = []  # replaced, never changed, so that any thread may read it
        self._adding = threading.Lock()

    def subscribe(self, name: str, take: Callable[[T], object]) -> Consumer[T]:
        """Calls `take` with each item, on a thread of its own, until the consumer or the engine is closed."""
        consumer = Consumer(name, self._capacity, take, self._notify)
        consumer.thread.start()
        self._add(consumer)
        return consumer

    def mailbox(self, name: str) -> Mailbox[T]:
        """A queue to poll. Offline the run waits for it, so close it when it is no longer read."""
        mailbox = Mailbox[T](name, self._capacity)
        self._add(mailbox)
        return mailbox

    def publish(self, item: T) -> None:
        for queue in self._queues:
            dropped = queue.put(item, lambda: self._lossless)
            if dropped and self._items and time.monotonic() - queue.warned_at > _WARN_EVERY_S:
                queue.warned_at = time.monotonic()
                self._notify(Notice("warning", f"{queue.name} cannot keep up, and is losing {self._items}."))

    def losses(self) -> dict[str, int]:
        """How many items each consumer has lost, for those that have lost any."""
        return {queue.name: queue.lost for queue in self._queues if queue.lost}

    def stop_waiting(self) -> None:
        self._lossless = False
        for queue in self._queues:
            queue.wake()

    def await_idle(self, timeout_s: float) -> bool:
        deadline = time.monotonic() + timeout_s
        return all(consumer.await_idle(deadline - time.monotonic()) for consumer in self._consumers())

    def close(self, deadline: float) -> None:
        """Lets the consumers' threads finish until that `time.monotonic()`. Mailboxes can still be read."""
        for consumer in self._consumers():
            consumer.join(deadline - time.monotonic())

    def _consumers(self) -> list[Consumer[T]]:
        return [queue for queue in self._queues if isinstance(queue, Consumer)]

    def _add(self, queue: Mailbox[T]) -> None:
        def is_over(other: Mailbox[T]) -> bool:
            return other.closed and not (isinstance(other, Consumer) and other.thread.is_alive())

        with self._adding:
            self._queues = [*(other for other in self._queues if not is_over(other)), queue]
