"""Kernels on their own, and how they are compiled and cached."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import sparse

EXERCISE = Path(__file__).with_name("exercise_kernels.py")


def test_each_kernel_is_compiled_once_whatever_the_input(make):
    from marginensemble._trees.kernels import bags, codes, grow, predict, votes, walk

    X = np.random.default_rng(0).integers(5, size=(60, 4)).astype(float)
    y, locked = X[:, 0] > 1, X.copy()
    locked.flags.writeable = False
    for table in (X, locked, X.astype("f4"), np.asfortranarray(X), X[:, :1], X[::-1]):
        make().fit(table, y).predict(table[:1])
        make(categorical_features=[0]).fit(table, y, 1 + X[:, 1], X[:, 2]).predict(
            table
        )
    make(class_weight="balanced").fit(sparse.csc_matrix(X), y).predict(
        sparse.csr_array(X)
    )
    kernels = bags.draw_bags, codes.code_by_class, grow.grow_trees
    kernels += predict.descend_block, votes.add_leaves, walk.walk_rows
    used = [each.dispatcher for each in kernels if each.dispatcher]
    assert max(len(dispatcher.signatures) for dispatcher in used) == 1


def test_kernels_stay_in_bounds_need_no_cache_and_agree_on_any_processor():
    import numba

    from tests.trees.exercise_kernels import digest

    # Told to use one folder, which cannot exist, numba has nowhere to cache.
    settings = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_OPT": "1",
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(EXERCISE / "cache"),
    }
    result = subprocess.run(
        [sys.executable, EXERCISE],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    computed, cache = result.stdout.split(maxsplit=1)
    assert computed == digest()
    if hasattr(numba.config, "CACHE_LOCATOR_CLASSES"):  # older ones ignore the setting
        assert cache == "None\n"


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, marginensemble; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "marginensemble.export" in loaded
    assert not {"numba", "matplotlib", "onnx", "shap", "tqdm", "dask"} & set(loaded)
