"""Progress bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._extras import require


@contextmanager
def progress_bar(
    stage: str, total: int, verbose: int
) -> Iterator[Callable[[int], object]]:
    """Yield a function that reports finished steps, to a tqdm bar if `verbose`."""
    if not verbose:
        yield lambda n_steps: None
        return
    with require("tqdm.auto", "progress").tqdm(desc=stage, total=total) as bar:
        yield bar.update
