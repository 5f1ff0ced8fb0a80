"""Running a fit's tasks on joblib's workers, and showing their progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import starmap
from typing import Any, NamedTuple

import joblib
from sklearn import config_context, get_config
from sklearn.utils import parallel

from .._extras import import_extra


class Workers(NamedTuple):
    """An estimator's `n_jobs` and `verbose`."""

    n_jobs: int | None
    verbose: int

    def run(self, function: Callable, tasks: Iterable[tuple]) -> Iterator[Any]:
        """Yield ``function(*task)`` in order, under the caller's settings."""
        if joblib.effective_n_jobs(self.n_jobs) == 1:
            return starmap(function, tasks)
        backend = joblib.parallel.get_active_backend(prefer="threads")[0]
        is_lazy = getattr(backend, "supports_return_generator", False)
        options = {"prefer": "threads", "return_as": "generator" if is_lazy else "list"}
        if not getattr(backend, "uses_threads", False):
            calls = starmap(parallel.delayed(function), tasks)
            return iter(parallel.Parallel(self.n_jobs, **options)(calls))

        # scikit-learn's Parallel also resets the warning filters in each task. Threads
        # share those with the caller, so they are given its configuration alone.
        config = get_config()

        def call(*task: Any) -> Any:
            with config_context(**config):
                return function(*task)

        calls = starmap(joblib.delayed(call), tasks)
        return iter(joblib.Parallel(self.n_jobs, **options)(calls))

    @contextmanager
    def progress(self, stage: str, total: int) -> Iterator[Callable[[int], object]]:
        """Yield a function that reports finished steps, to a tqdm bar if verbose."""
        if not self.verbose:
            yield lambda n_steps: None
            return
        with import_extra("tqdm.auto", "progress").tqdm(desc=stage, total=total) as bar:
            yield bar.update
