import subprocess
import sys

import pytest


@pytest.mark.parametrize("words", [[], ["vehicles", "street.mp4"]])
def test_without_torch_training_says_how_to_get_the_extra(words):
    hide_torch = "import sys; sys.modules['torch'] = None; import app.__main__"
    done = subprocess.run([sys.executable, "-c", hide_torch, "train", *words], capture_output=True, text=True)
    assert done.returncode == 1
    assert 'uv tool install ".[train]"' in done.stderr
