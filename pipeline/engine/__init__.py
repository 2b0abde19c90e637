"""Runs models over a source: capture, the ring buffer, workers, and the queues to consumers."""
