"""Running tasks on joblib's workers, under the caller's settings."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, TypeVar

import joblib
from sklearn import config_context, get_config
from sklearn.utils import parallel

Result = TypeVar("Result")


def run_tasks(
    function: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield ``function(*each)`` in order. Threads are the default workers."""
    if joblib.effective_n_jobs(n_jobs) == 1:
        return starmap(function, arguments)
    backend = joblib.parallel.get_active_backend(prefer="threads")[0]
    is_lazy = getattr(backend, "supports_return_generator", False)
    options = {"prefer": "threads", "return_as": "generator" if is_lazy else "list"}
    if not getattr(backend, "uses_threads", False):
        tasks = (parallel.delayed(function)(*each) for each in arguments)
        return iter(parallel.Parallel(n_jobs, **options)(tasks))

    # scikit-learn's Parallel also resets the warning filters in each task. Threads
    # share those with the caller, so they are given its configuration alone.
    config = get_config()

    def run(*each: Any) -> Result:
        with config_context(**config):
            return function(*each)

    tasks = (joblib.delayed(run)(*each) for each in arguments)
    return iter(joblib.Parallel(n_jobs, **options)(tasks))
