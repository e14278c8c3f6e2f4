"""Each thing that kernels/jit.py takes from Numba beyond its documented interface."""

import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from alignscope.trellis.kernels import jit, simd


def compiled_ir(compiler):
    function = compiler(lambda values: values[0])
    assert numba.njit(lambda values: function(values))(np.ones(1)) == 1
    return function.inspect_llvm(function.signatures[0])


def test_a_loop_without_the_runtime_cannot_allocate():
    with pytest.raises(numba.TypingError, match="NRT"):
        jit.inner(lambda: np.empty(3).size).compile(())


def test_an_inner_function_has_no_wrappers():
    usual = compiled_ir(numba.njit)
    for wrapper in ("@_ZN7cpython", "@cfunc."):
        assert wrapper in usual
        assert wrapper not in compiled_ir(jit.inner)


def test_an_inlined_function_is_always_inlined():
    assert "alwaysinline" in compiled_ir(jit.inlined)
    assert "alwaysinline" not in compiled_ir(jit.inner)


def test_a_vector_is_loaded_from_its_address_and_checked_on_request():
    largest = numba.njit(lambda values, index: simd.largest(simd.load(values, index)), boundscheck=True)
    assert largest(np.arange(6.0), 1) == 4
    with pytest.raises(IndexError):
        largest(np.arange(6.0), 3)


def run_kernel(folder, monkeypatch):
    (folder / "doubling.py").write_text(
        "from alignscope.trellis.kernels.jit import kernel\n@kernel\ndef double(x): return 2 * x\nprint(double(21))"
    )
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    assert subprocess.check_output([sys.executable, "-B", folder / "doubling.py"], text=True) == "42\n"


def test_the_checksum_of_the_shared_files_is_in_a_cached_kernels_name(tmp_path, monkeypatch):
    run_kernel(tmp_path, monkeypatch)
    assert list(tmp_path.glob(f"__pycache__/*double_{jit._CHECKSUM:08x}*.nbi"))


def test_a_cached_kernel_that_allocates_is_loaded_without_setting_up_the_compiler(tmp_path, monkeypatch):
    (program := tmp_path / "summing.py").write_text(
        "import sys, numpy\nfrom alignscope.trellis.kernels.jit import kernel\n"
        "@kernel\ndef ones(n): return numpy.ones(n)\n"
        "print(ones(3).sum(), 'numba.experimental.function_type' in sys.modules)"
    )
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    said = [subprocess.check_output([sys.executable, "-B", program], text=True) for _ in range(2)]
    assert said == ["3.0 True\n", "3.0 False\n"]


def test_with_no_folder_for_the_cache_a_kernel_compiles_in_memory(tmp_path, monkeypatch):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops root too
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    run_kernel(tmp_path, monkeypatch)
    assert not list(tmp_path.rglob("*.nbi"))


def test_no_other_module_of_the_library_imports_numbas_core():
    files = Path(jit.__file__).parents[2].rglob("*.py")
    assert [file.name for file in files if "numba.core" in file.read_text("utf-8")] == ["jit.py"]
