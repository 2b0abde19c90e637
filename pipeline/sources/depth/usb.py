"""What Linux's USB tree says about a depth sensor that no driver can open."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

USB_TREE = Path("/sys/bus/usb/devices")
USB_NODES = Path("/dev/bus/usb")

_MICROSOFT = "045e"
_KINECT_V1_CAMERA = {"02ae", "02bf"}
_KINECT_V1_BASE = {"02b0", "02c2"}  # these run on USB power alone
_KINECT_V1_LATER_BASE = "02c2"  # models 1473 and 1517, whose camera is woken through their audio device
_KINECT_V1_AUDIO = {"02ad", "02be"}
_AZURE_KINECT = "097c"
_KINECT_V2 = {"02c4", "02d8"}
_OPENNI_VENDORS = {"1d27": "PrimeSense or Asus sensor", "2bc5": "Orbbec sensor"}


def _plugged_in() -> Iterator[tuple[str, str, Path]]:
    """Each device's vendor, product and node."""
    for folder in sorted(USB_TREE.glob("*")):
        with suppress(OSError, ValueError):
            vendor, product, bus, number = (
                (folder / name).read_text().strip() for name in ("idVendor", "idProduct", "busnum", "devnum")
            )
            yield vendor, product, USB_NODES / f"{int(bus):03}" / f"{int(number):03}"


def usb_problem(*, through_openni: bool = False) -> str | None:
    """A fault that the USB tree shows, with its fix."""
    devices = list(_plugged_in())
    products = {product for vendor, product, _ in devices if vendor == _MICROSOFT}
    needed = (
        _KINECT_V1_CAMERA | _KINECT_V2 | (_KINECT_V1_AUDIO if _KINECT_V1_LATER_BASE in products else set())
    )
    for vendor, product, node in devices:
        is_kinect = vendor == _MICROSOFT and product in needed
        name = "Kinect" if is_kinect else _OPENNI_VENDORS.get(vendor)
        if name and not os.access(node, os.R_OK | os.W_OK):
            device = f'ATTR{{idVendor}}=="{vendor}", ATTR{{idProduct}}=="{product}"'
            rule = f'SUBSYSTEM=="usb", {device}, TAG+="uaccess"'
            return (
                f"A {name} is plugged in, but you have no permission to use {node}. Put the line '{rule}' in "
                "/etc/udev/rules.d/60-kinesight.rules, then unplug it and plug it in again."
            )
    if products & _KINECT_V1_BASE and not products & _KINECT_V1_CAMERA:
        return "A Kinect is plugged in, but its camera has no power. Connect its 12 V power supply."
    if through_openni and products & _KINECT_V1_CAMERA:
        return "A Kinect v1 is plugged in, which needs libfreenect: use the source 'kinect'."
    return None


def why_no_sensor(*, through_openni: bool = False) -> str:
    """The likeliest reason that a sensor was not found or did not open."""
    if problem := usb_problem(through_openni=through_openni):
        return problem
    devices = [(vendor, product) for vendor, product, _ in _plugged_in()]
    if any(vendor == _MICROSOFT and product in _KINECT_V2 for vendor, product in devices):
        return "A Kinect v2 is plugged in, which needs libfreenect2's OpenNI2 driver and a USB 3 port."
    if (_MICROSOFT, _AZURE_KINECT) in devices:
        return "An Azure Kinect is plugged in, whose depth Kinesight cannot read. Its colour is a webcam."
    if any(v in _OPENNI_VENDORS or (v == _MICROSOFT and p in _KINECT_V1_CAMERA) for v, p in devices):
        return "A sensor is plugged in. Close any other program that uses it, and check its driver."
    return "Check the sensor's USB cable and power supply; `kinesight doctor` shows what is found."
