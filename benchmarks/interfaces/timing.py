"""What the timings of interfaces share."""

import time
from collections.abc import Callable

SHAPE = (16, 32)
"""That of every activation. A layer's weights are square."""


def least_time(use: Callable[[], object], seconds: float = 0.5) -> float:
    """The least time of at least three uses, and of as many as fit in `seconds`."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        use()
        times.append(time.perf_counter() - start)
    return min(times)
