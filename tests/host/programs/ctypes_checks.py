"""Checks the Python recipe of docs/interop.md, whose path is the argument."""

import runpy
import sys
import threading

recipe = runpy.run_path(sys.argv[1])
weir, for_each = recipe["weir"], recipe["for_each"]
LANES = 150  # each must get a thread of its own
arrived: set[int] = set()
results: dict[int, int] = {}


def descend(depth: int, index: int) -> int:
    """Waits under a number of Python frames, until every lane does."""
    if depth:
        return descend(depth - 1, index) + 1
    arrived.add(threading.get_ident())
    while len(arrived) < LANES:
        weir.weir_sleep(5_000_000)
    return index


def record(index: int) -> None:
    results[index] = descend(index % 9, index)


def fail(index: int) -> None:
    if index == 7:
        raise KeyError(index)


for_each(2 * LANES, record, LANES)
assert results == {index: index + index % 9 for index in range(2 * LANES)}
try:
    for_each(100, fail, 4)
    sys.exit("the exception was lost")
except KeyError as error:
    assert error.args == (7,)
