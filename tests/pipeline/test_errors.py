import pytest

from pipeline.errors import describe


@pytest.mark.parametrize(
    "error",
    [
        ImportError("DLL load failed while importing onnxruntime_pybind11_state: Modul nicht gefunden."),
        ImportError("DLL load failed while importing _typeconv: A DLL initialization routine failed."),
        OSError("Could not find/load shared object file 'llvmlite.dll' from resource location: 'llvmlite'."),
        FileNotFoundError(r"Could not find module 'C:\lib\LiteRt.dll' (or one of its dependencies)."),
    ],
)
def test_a_library_that_windows_cannot_load_comes_with_the_fix(error):
    assert "Visual C++ runtime" in describe(error) and "vc_redist.x64.exe" in describe(error)
    assert str(error) in describe(error)


@pytest.mark.parametrize(
    "error", [ImportError("No module named 'torch'"), FileNotFoundError(2, "No such file", "a.dll")]
)
def test_other_failures_are_not_blamed_on_the_runtime(error):
    assert "Visual C++" not in describe(error)
