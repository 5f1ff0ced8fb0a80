"""Compiled code on disk is used only while it is whole and its sources are the same."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import marginensemble

PROBE = """
from .helper import amount
from .jit import kernel

@kernel
def add(number):
    return number + amount()
"""
HELPER = """
from .jit import step

@step
def amount():
    return {}
"""
CALL = """
from marginensemble._trees.kernels.probe import add
print(add(1), len(add.dispatcher.stats.cache_hits))
"""


@pytest.fixture
def kernels(tmp_path):
    """The kernels' folder alone in a new package, with one more kernel in two files."""
    trees = tmp_path / "marginensemble" / "_trees"
    source = Path(marginensemble.__file__).parent / "_trees" / "kernels"
    shutil.copytree(source, trees / "kernels", ignore=lambda *_: ["__pycache__"])
    for package in (trees, trees.parent):
        (package / "__init__.py").touch()
    (trees / "kernels" / "probe.py").write_text(PROBE)
    (trees / "kernels" / "helper.py").write_text(HELPER.format(1))
    return trees / "kernels"


def call(kernels, before=""):
    """Return the kernel's answer in a new process, and whether it was cached."""
    root = kernels.parents[2]
    settings = {"PYTHONPATH": str(root), "NUMBA_CACHE_DIR": str(kernels / "cache")}
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", before + CALL], env=os.environ | settings, cwd=root
    )
    return tuple(map(int, printed.split()))


def test_an_edit_to_a_step_in_another_file_is_compiled(kernels):
    assert call(kernels) == (2, False)
    assert call(kernels) == (2, True)
    (kernels / "helper.py").write_text(HELPER.format(5))
    assert call(kernels) == (6, False)


def test_damaged_files_are_replaced(kernels):
    call(kernels)
    for pattern, share in [("*.nbc", 0.5), ("*.nbi", 0.5), ("*.nbi", 0)]:
        (path,) = kernels.rglob(pattern)
        os.truncate(path, int(share * path.stat().st_size))
        assert call(kernels) == (2, False)
    assert call(kernels) == (2, True)


def test_a_kernel_runs_though_its_file_cannot_be_written(kernels):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"
    assert call(kernels, limit) == (2, False)
