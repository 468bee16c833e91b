"""How kernels are compiled, and how they are spread over the cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

from linkcast.arrays import Ints
from linkcast.history.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_SLICES_PER_THREAD = 4


def kernel(function: Function) -> Function:
    """Compiles a function that allocates nothing.

    Without the runtime (`_nrt`), handing the index's arrays to a helper costs no atomic
    reference counts, which would otherwise outweigh the work.
    """
    return _compiled(function)


def view_kernel(function: Function) -> Function:
    """A helper that returns part of an array, which without the runtime only inlined code can."""
    return _compiled(function, inline="always")


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(function, **_OPTIONS, **options)
    with suppress(RuntimeError):  # With no writable folder, each process compiles for itself.
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


@intrinsic
def _release_fence(context: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.fence("release")
        return context.get_dummy_value()

    return numba.void(), emit


release_fence = cast(Callable[[], None], _release_fence)
"""In a kernel: other threads see the writes before this call no later than those after it."""


def in_parallel(work: Callable[[slice], None], count: int, grain: int = 32) -> None:
    """Calls `work` on slices that cover `range(count)`, on as many threads as numba may use.

    `grain` is the fewest rows that are worth a thread.
    """
    threads = min(numba.config.NUMBA_NUM_THREADS, count // grain)  # type: ignore[attr-defined]
    if threads < 2:
        return work(slice(0, count))
    edges = np.linspace(0, count, threads * _SLICES_PER_THREAD + 1).astype(int)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, map(slice, edges[:-1], edges[1:])))
    return None


def as_nodes(nodes: Ints) -> Ints:
    """One exact array type for node indices, so that each kernel is compiled once."""
    return np.require(nodes, np.int32, ["C", "W"])


def as_longs(values: Ints) -> Ints:
    return np.require(values, np.int64, ["C", "W"])


def grown(array: np.ndarray, rows: int, fill: float = 0) -> np.ndarray:
    """`array` with room for `rows` rows. It grows by half, so appending is O(1) amortised."""
    if rows <= len(array):
        return array
    larger = np.zeros((rows + rows // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


def copied(array: np.ndarray, rows: int) -> np.ndarray:
    """A copy of the first `rows` rows, with as much room as `array` has."""
    twin = np.zeros(array.shape, array.dtype)
    twin[:rows] = array[:rows]
    return twin
