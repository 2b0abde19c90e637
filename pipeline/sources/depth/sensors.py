"""Which depth drivers and sensors this machine has."""

from pipeline.sources.base import Device, Finding
from pipeline.sources.depth.messages import DriverStatus, Request
from pipeline.sources.depth.process import START_TIMEOUT_S, DriverLost, DriverProcess
from pipeline.sources.depth.usb import usb_problem


def _survey() -> tuple[DriverStatus, DriverStatus]:
    """OpenNI2's status and libfreenect's."""
    process = DriverProcess(Request("survey"))
    try:
        openni, freenect = process.answer(START_TIMEOUT_S)
    except DriverLost:
        openni = freenect = DriverStatus(None, "A depth driver crashed or hung while looking for sensors.")
    finally:
        process.stop()
    return openni, freenect


def _devices(openni: DriverStatus, freenect: DriverStatus) -> list[Device]:
    # `kinect` also reaches a Kinect that OpenNI2 lists, so one that both see is named once.
    kinects = [Device("kinect", name) for _, name in freenect.devices]
    others = [
        Device(f"openni:{uri}", name) for uri, name in openni.devices if not (kinects and "045e" in uri)
    ]
    return kinects + others


def find_sensors() -> list[Device]:
    """The depth sensors that are plugged in. Takes a few tenths of a second."""
    return _devices(*_survey())


def check_drivers() -> list[Finding]:
    """The lines that `kinesight doctor` prints about depth."""
    openni, freenect = _survey()
    findings = [
        Finding(subject, status.library is not None, status.library or status.problem)
        for subject, status in (("OpenNI2", openni), ("libfreenect", freenect))
    ]
    devices, problem = _devices(openni, freenect), usb_problem()
    findings += [Finding("Depth sensor", True, f"{device.name} ({device.spec})") for device in devices]
    if problem or not devices:
        findings.append(
            Finding("Depth sensor", False, problem or "None found. Check its USB cable and power.")
        )
    return findings
