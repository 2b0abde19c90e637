import os
import socket
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from pythonosc.osc_packet import OscPacket

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
_USER_FOLDERS = {
    "CONFIG_HOME": "APPDATA",
    "STATE_HOME": "COMMON_APPDATA",
    "DATA_HOME": "LOCAL_APPDATA",
    "VIDEOS_DIR": "MYVIDEO",
    "PICTURES_DIR": "MYPICTURES",
    "DOCUMENTS_DIR": "PERSONAL",
}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def data():
    """The folder of real footage beside the checkout."""
    if not DATA.is_dir():
        pytest.skip("needs the footage in ../shared/data")
    return DATA


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Keeps each test, and the commands that it starts, out of the user's own settings and videos."""
    home = tmp_path_factory.mktemp("user")
    for xdg, windows in _USER_FOLDERS.items():
        for name in (f"XDG_{xdg}", f"WIN_PD_OVERRIDE_{windows}"):
            monkeypatch.setenv(name, str(home / xdg.lower()))
    return home


@pytest.fixture
def osc_inbox():
    """A UDP socket on loopback. `address` is for --osc.

    `take()` gives the messages that have come so far. It sets aside the `statuses`, and keeps the `packets`.
    """
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        messages, statuses, packets = [], [], []

        def take():
            with suppress(BlockingIOError):
                while True:
                    packets.append(listener.recv(65536))
                    for message in (timed.message for timed in OscPacket(packets[-1]).messages):
                        if message.address == "/kinesight/status":
                            statuses.append(message.params)
                        else:
                            messages.append((message.address, message.params))
            return messages

        address = f"127.0.0.1:{listener.getsockname()[1]}"
        yield SimpleNamespace(address=address, take=take, statuses=statuses, packets=packets)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A screen has one keyboard focus, so one process runs all the tests that open a window."""
    for item in items:
        if "qapp" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))


def pytest_sessionfinish(session):
    """In CI every test must run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("Tests were skipped, which CI does not allow.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
