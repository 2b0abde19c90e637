import shutil
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from hatch_build import FOLDER, SHA256, VARIABLE, NetworksError, install, uv_index

ROOT = Path(__file__).parents[1]


def test_a_wheel_takes_the_networks_and_their_licence_from_the_named_folder(tmp_path, monkeypatch):
    project = tmp_path / "checkout"
    (project / "models_onnx").mkdir(parents=True)
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore", "models_onnx/__init__.py"):
        shutil.copy(ROOT / name, project / name)
    with zipfile.ZipFile(tmp_path / "mediapipe-0.10.21-any.whl", "w") as wheel:
        for name in SHA256:
            wheel.write(ROOT / FOLDER / name, f"mediapipe/modules/{name}")
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    (built,) = WheelBuilder(str(project)).build(directory=str(tmp_path / "dist"), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        assert {f"{FOLDER}/{name}" for name in SHA256} <= set(wheel.namelist())
        assert b"Apache License" in wheel.read(f"{FOLDER}/LICENSE")


def test_a_file_that_is_not_the_pinned_one_is_refused_by_name(tmp_path):
    named = shutil.copytree(ROOT / FOLDER, tmp_path / "named")
    (named / "pose_detection.tflite").write_bytes(b"another version")
    with pytest.raises(NetworksError, match=r"other versions: pose_detection\.tflite\."):
        install(tmp_path / "weights", named)
    assert not (tmp_path / "weights" / "pose_detection.tflite").exists()


def test_the_index_that_uv_is_given_is_used_unless_pip_has_its_own(tmp_path):
    url, settings = "https://mirror.example/simple", {"UV_CONFIG_FILE": str(tmp_path / "uv.toml")}
    assert uv_index(settings) is None
    assert uv_index({"UV_DEFAULT_INDEX": url}) == uv_index({"UV_DEFAULT_INDEX": f"ours={url}"}) == url
    (tmp_path / "uv.toml").write_text(f'[[index]]\nurl = "{url}"\ndefault = true\n')
    assert uv_index(settings) == url
    assert uv_index(settings | {"PIP_INDEX_URL": url}) is None
