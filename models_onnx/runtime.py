"""One way to load an ONNX model: a stated provider, a share of the threads, and no spinning."""

import ctypes
import hashlib
import io
import os
import sys
import time
from collections.abc import Mapping
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models_onnx.errors import ModelError

WEIGHTS = Path(__file__).parent / "weights"
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_FATAL_ONLY = 4
_TIMED_RUNS = 3

Inputs = Mapping[str, NDArray[Any]]


@cache
def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)  # failures arrive as exceptions
    runtime: ModuleType = onnxruntime
    return runtime


@cache
def cuda_obstacle() -> str | None:
    """Why CUDA cannot be tried on this machine, or None if it can."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed"
    if driver.cuInit(0) != 0:
        return "the NVIDIA driver finds no usable GPU"
    if _CUDA not in _runtime().get_available_providers():
        return "ONNX Runtime has no CUDA build for this platform"
    with redirect_stdout(io.StringIO()):  # it prints what it cannot find, and stdout is for events
        _runtime().preload_dlls()
    return None


class Model:
    """An ONNX model, from a file or from its bytes. `device` is auto, cpu or cuda.

    CUDA must get through a trial run, and with `auto` also beat the CPU at it. `trial` has the inputs for
    which ones, with a length of 1 along each free axis, would be no fair trial.
    """

    def __init__(
        self, weights: Path | bytes, device: str = "auto", threads: int = 1, trial: Inputs | None = None
    ) -> None:
        name = weights.name if isinstance(weights, Path) else "the model"
        content = weights.read_bytes() if isinstance(weights, Path) else weights
        self._session = _session(name, content, [_CPU], threads)
        if device != "cpu":
            try:
                on_cuda, inputs = _tried_on_cuda(name, content, threads, trial or {})
            except ModelError as obstacle:
                if device == "cuda":
                    raise ModelError(f"CUDA cannot be used: {obstacle}. Use --device cpu.") from obstacle
            else:
                if device == "cuda" or _best_time_s(on_cuda, inputs) < _best_time_s(self._session, inputs):
                    self._session = on_cuda
        self._name, self._content, self._threads = name, content, threads
        self.provider = "CUDA" if _CUDA in self._session.get_providers() else "CPU"
        self.version = hashlib.sha256(content).hexdigest()[:12]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input_names: list[str] = [given.name for given in self._session.get_inputs()]

    def set_threads(self, threads: int) -> None:
        """ONNX Runtime fixes a session's threads when it opens, so another number takes a new session."""
        if threads != self._threads and self.provider == "CPU":
            self._session, self._threads = _session(self._name, self._content, [_CPU], threads), threads

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """All the outputs, in the model's order. The GIL is released meanwhile."""
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs


def _tried_on_cuda(name: str, content: bytes, threads: int, trial: Inputs) -> tuple[Any, Inputs]:
    """A session that has run once, and the inputs that it ran on. cuDNN is not loaded until then."""
    if obstacle := cuda_obstacle():
        raise ModelError(obstacle)
    try:
        session = _session(name, content, [_CUDA, _CPU], threads)
        if _CUDA not in session.get_providers():
            raise ModelError("the CUDA and cuDNN libraries did not load; the `cuda` extra installs them")
        inputs = {given.name: trial.get(given.name, _ones(given)) for given in session.get_inputs()}
        session.run(None, inputs)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(str(error).rstrip(".")) from error
    return session, inputs


def _ones(given: Any) -> NDArray[Any]:
    element = given.type.removeprefix("tensor(").removesuffix(")")
    shape = [side if isinstance(side, int) else 1 for side in given.shape]
    return np.ones(shape, np.float32 if element == "float" else element)


def _best_time_s(session: Any, inputs: Inputs) -> float:
    times_s = []
    for _ in range(_TIMED_RUNS):
        started = time.perf_counter()
        session.run(None, inputs)
        times_s.append(time.perf_counter() - started)
    return min(times_s)


def _session(name: str, content: bytes, providers: list[str], threads: int) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return runtime.InferenceSession(content, options, providers=providers, enable_fallback=0)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"{name} does not load as an ONNX model: {error}") from error
