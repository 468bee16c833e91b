"""How kernels are compiled, and how they are spread over the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from threading import current_thread
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable
from threadpoolctl import ThreadpoolController

from linkcast.arrays import Ints
from linkcast.history.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")

_WORKER = "linkcast"
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "forceinline": True,
    "no_cfunc_wrapper": True,
}
_SLICES_PER_THREAD = 4


def kernel(function: Function) -> Function:
    """Compiles a function that allocates nothing.

    Without the runtime (`_nrt`), handing the index's arrays to a helper costs no atomic
    reference counts, which would otherwise outweigh the work.
    """
    return _compiled(function)


def subroutine(function: Function) -> Function:
    """A kernel that is compiled only into other kernels. Called from Python, it runs as Python.

    An entry point would unpack the index, and that takes longer to compile than most kernels do.
    """
    return cast(Function, register_jitable(**_OPTIONS)(function))


def view_kernel(function: Function) -> Function:
    """A helper that returns part of an array, which without the runtime only inlined code can."""
    return _compiled(function, inline="always")


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be added up in any order, so that they vectorise."""
    return _compiled(function, fastmath={"reassoc", "contract"})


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
    threads = min(_threads(), count // grain)
    edges = np.linspace(0, count, threads * _SLICES_PER_THREAD + 1 if threads > 1 else 2)
    map_in_parallel(work, list(map(slice, edges[:-1].astype(int), edges[1:].astype(int))))


def map_in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`map` on those threads. A worker that maps does so alone, as the cores are taken."""
    if len(tasks) < 2 or _threads() < 2 or current_thread().name.startswith(_WORKER):
        return list(map(work, tasks))
    pool = ThreadPoolExecutor(_threads(), _WORKER)
    try:
        with single_threaded_blas():
            return list(pool.map(work, tasks))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads go on spinning after each product, on the cores that kernels need."""
    blas = _blas()
    # If it has one already, another thread may have set that, and will put the limit back.
    alone = all(library.num_threads == 1 for library in blas.lib_controllers)
    with nullcontext() if alone else blas.limit(limits=1):
        yield


def _threads() -> int:
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def as_nodes(nodes: Ints) -> Ints:
    """One exact array type for node indices, so that each kernel is compiled once."""
    return _exactly(nodes, np.int32)


def as_longs(values: Ints) -> Ints:
    return _exactly(values, np.int64)


def _exactly(values: Ints, kind: type) -> Ints:
    array: Ints = np.ascontiguousarray(values, kind)
    return array if array.flags.writeable else array.copy()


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
