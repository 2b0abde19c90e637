from importlib.util import find_spec

import pytest

if find_spec("torch") is None:
    pytest.skip("needs PyTorch, from the `train` extra", allow_module_level=True)
