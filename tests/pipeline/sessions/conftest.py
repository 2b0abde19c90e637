import shutil

import pytest

from tests.pipeline.sessions.scripted import record_everything


@pytest.fixture(scope="session")
def _recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded") / "session"
    record_everything(folder)
    return folder


@pytest.fixture
def folder(_recorded, tmp_path):
    """A session of one second with every kind of result, which the test may damage."""
    return shutil.copytree(_recorded, tmp_path / "séance 手语")
