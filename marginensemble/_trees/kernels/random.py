"""SplitMix64 (Steele, Lea and Flood, 2014): a stream whose state is one integer."""

import numpy as np

from .jit import step


@step
def next_bits(state: np.ndarray) -> np.uint64:
    """Advance the stream in ``state[0]`` and return 64 random bits."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@step
def uniform(state: np.ndarray) -> float:
    """Draw from [0, 1)."""
    return float(np.int64(next_bits(state) >> np.uint64(11))) * 2.0**-53


@step
def below(state: np.ndarray, bound: int) -> int:
    """Draw from 0, 1, ..., ``bound - 1``."""
    return int(uniform(state) * bound)


@step
def draw_into(items: np.ndarray, place: int, state: np.ndarray) -> None:
    """Swap a random one of ``items[place:]`` into that place."""
    other = place + below(state, len(items) - place)
    items[place], items[other] = items[other], items[place]
