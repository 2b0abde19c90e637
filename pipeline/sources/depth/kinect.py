"""A Kinect, through whichever driver sees it."""

from pipeline.sources.depth.messages import Request
from pipeline.sources.depth.process import DriverSource


def kinect_source() -> DriverSource:
    """OpenNI2 if it sees a Kinect, else a Kinect v1 through libfreenect. It chooses anew at each `open`."""
    return DriverSource(Request("kinect"), "the Kinect")
