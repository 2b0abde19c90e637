"""A synthetic colour and depth scene that knows its own ground truth."""

from pipeline.sources.demo.source import DemoSource

__all__ = ["DemoSource"]
