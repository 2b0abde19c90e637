"""No test machine has a GPU, so a real CPU session stands in for CUDA's, with a clock of the test's own."""

from types import SimpleNamespace

import pytest

from models_onnx import runtime
from models_onnx.errors import ModelError
from models_onnx.runtime import WEIGHTS, Model
from models_onnx.vehicles import VehicleModel

NO_CUDNN = "Could not locate cudnn_graph64_9.dll."


@pytest.fixture
def gpu(monkeypatch):
    """A run takes 10 ms on the CPU, and `run_s` on the GPU after a slow first one."""
    gpu = SimpleNamespace(now_s=0.0, run_s=0.002, failure=None, loads=True, inputs=[])
    real_session = runtime._session

    class Session:
        def __init__(self, name, content, providers, threads):
            self._real = real_session(name, content, providers[-1:], threads)
            self.get_providers = lambda: providers if gpu.loads else providers[-1:]
            self._outputs = None

        def __getattr__(self, name):
            return getattr(self._real, name)

        def run(self, names, inputs):
            if len(self.get_providers()) == 1:
                gpu.now_s += 0.01
                return []
            if gpu.failure:
                raise RuntimeError(gpu.failure)
            gpu.now_s += gpu.run_s if self._outputs else 3
            gpu.inputs.append(inputs)
            self._outputs = self._outputs or self._real.run(names, inputs)
            return self._outputs

    monkeypatch.setattr(runtime, "_session", Session)
    monkeypatch.setattr(runtime, "cuda_obstacle", lambda: None)
    monkeypatch.setattr(runtime, "time", SimpleNamespace(perf_counter=lambda: gpu.now_s))
    return gpu


@pytest.mark.parametrize(
    ("device", "run_s", "provider"),
    [("auto", 0.009, "CUDA"), ("auto", 0.011, "CPU"), ("cuda", 0.011, "CUDA"), ("cpu", 0.001, "CPU")],
)
def test_auto_takes_the_faster_provider_and_a_named_one_is_obeyed(gpu, device, run_s, provider):
    gpu.run_s = run_s
    assert VehicleModel(device=device).model.provider == provider
    assert {inputs["image"].shape for inputs in gpu.inputs} <= {(1, 384, 704, 3)}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"failure": NO_CUDNN}, "cudnn_graph64_9.dll. Use"), ({"loads": False}, "`cuda` extra")],
)
def test_cuda_that_cannot_run_is_passed_over_or_named(gpu, fault, cause):
    vars(gpu).update(fault)
    assert VehicleModel(device="auto").model.provider == "CPU"
    with pytest.raises(ModelError, match=f"CUDA cannot be used: .*{cause}"):
        VehicleModel(device="cuda")


def test_the_other_shipped_models_run_on_the_trial_inputs_that_their_shapes_give(gpu):
    others = [path for path in WEIGHTS.glob("*.onnx") if path.stem != "vehicles"]
    assert {Model(path).provider for path in others} == {"CUDA"}
