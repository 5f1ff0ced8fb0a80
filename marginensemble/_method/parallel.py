"""Running tasks on joblib's workers, under the caller's settings."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, TypeVar

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

Result = TypeVar("Result")


def run_tasks(
    function: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield ``function(*each)`` in order. Threads are the default workers."""
    if effective_n_jobs(n_jobs) == 1:
        return starmap(function, arguments)
    try:
        parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    except ValueError:  # The multiprocessing backend returns all results at once.
        parallel = Parallel(n_jobs, prefer="threads")
    return iter(parallel(delayed(function)(*each) for each in arguments))
