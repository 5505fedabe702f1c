"""Names for the kinds of array that the engine passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]


def aligned(shape: int | tuple[int, ...], dtype: type = np.float64) -> Array:
    """Zeros of 8 bytes that begin on a cache line, so that no vector of them straddles two."""
    size = int(np.prod(shape))
    room: Array = np.zeros(size + 8, dtype)
    return room[-room.ctypes.data % 64 // 8 :][:size].reshape(shape)
