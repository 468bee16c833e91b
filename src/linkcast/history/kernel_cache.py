"""numba's cache of compiled code, keyed on the source of all kernels.

numba checks only a kernel's own file. A kernel holds the compiled code of those that it calls, so
after an upgrade it would go on running their old versions.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_INDEX_FOLDER = Path(__file__).parent
_DEFINES_A_KERNEL = re.compile(
    rb"^@(kernel|view_kernel|summing_kernel|subroutine|register_jitable)\b", re.MULTILINE
)


class KernelCache(FunctionCache):
    """Raises RuntimeError if none of numba's cache folders is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{self._impl.filename_base}.{digest_of_kernels()}"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first imports all of its compiler, which is a fifth of a quick command."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


@cache
def digest_of_kernels() -> str:
    """Of each file with a kernel, and of this folder, whose constants and types they compile in."""
    digest = hashlib.sha256()
    for path in sorted(_INDEX_FOLDER.parent.rglob("*.py")):
        source = path.read_bytes()
        if path.is_relative_to(_INDEX_FOLDER) or _DEFINES_A_KERNEL.search(source):
            digest.update(source)
    return digest.hexdigest()[:12]
