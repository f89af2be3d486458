"""Turns NumPy's arrays into the library's tensors and back, without copying numbers."""

import ctypes
import functools
import math
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runnel_tensorflow import _library as c

_STRING = 7
# By TF_DataType. NumPy knows bfloat16 once the package ml_dtypes has been imported.
_NAMES = {
    1: "float32",
    2: "float64",
    3: "int32",
    4: "uint8",
    5: "int16",
    6: "int8",
    _STRING: "object",
    8: "complex64",
    9: "int64",
    10: "bool",
    14: "bfloat16",
    17: "uint16",
    18: "complex128",
    19: "float16",
    22: "uint32",
    23: "uint64",
}


def type_name(number: int) -> str:
    return "string" if number == _STRING else _NAMES.get(number, f"TF_DataType {number}")


@functools.cache
def _dtype(number: int) -> np.dtype[Any]:
    try:
        return np.dtype(_NAMES[number])
    except (KeyError, TypeError):
        raise TypeError(f"NumPy has no type for {type_name(number)}") from None


@functools.cache
def _type_text(number: int) -> str:
    return str(_dtype(number).str)


def _converted(key: str, array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """It may round floats, but changes no integer."""
    are_integers = array.dtype.kind in "iu" and dtype.kind in "iu"
    is_real_to_bfloat16 = array.dtype.kind in "biuf" and dtype.name == "bfloat16"
    is_alike = are_integers or is_real_to_bfloat16 or np.can_cast(array.dtype, dtype, "same_kind")
    if array.size > 0 and not is_alike:
        raise TypeError(f"the input {key!r} needs {dtype}, not {array.dtype}")
    converted = array.astype(dtype, copy=False)
    if are_integers and not np.array_equal(converted, array):
        raise OverflowError(f"the input {key!r} holds a number that does not fit {dtype}")
    return converted


def _c_dims(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"{len(shape)}q", *shape)


def _new_string_tensor(key: str, value: ArrayLike, status: c.Address) -> int | None:
    array = np.asarray(value, object)
    texts = [text.encode() if isinstance(text, str) else text for text in array.flat]
    if not all(isinstance(text, bytes) for text in texts):
        raise TypeError(f"the input {key!r} needs str or bytes")
    strings = (ctypes.c_char_p * len(texts))(*texts)
    sizes = struct.pack(f"{len(texts)}N", *map(len, texts))
    tensor: int | None = c.new_string_tensor(
        _c_dims(array.shape), array.ndim, strings, sizes, len(texts), status
    )
    return tensor


_memory_of = (ctypes.c_char * 0).from_buffer


class Input:
    """Makes the tensors for one input of a signature. For one thread at a time."""

    __slots__ = ("_dims", "_key", "_number", "_shape", "_size", "array")

    def __init__(self, key: str, number: int) -> None:
        self._key = key
        self._number = number
        self._shape: tuple[int, ...] | None = None  # The latest, which _dims and _size describe.
        self.array: NDArray[Any] | None = None  # Holds the memory of the latest tensor.

    def new_tensor(self, value: ArrayLike, status: c.Address) -> int | None:
        """The caller deletes it, and then clears `array`. After None, `status` has the error."""
        number = self._number
        if number == _STRING:
            return _new_string_tensor(self._key, value, status)
        array = np.asarray(value, None, "C")
        if array.dtype is not _dtype(number):
            array = _converted(self._key, array, _dtype(number))
        self.array = array
        shape = array.shape
        if shape != self._shape:
            self._dims, self._size = _c_dims(shape), ctypes.c_size_t(array.nbytes)
            self._shape = shape
        try:
            memory: Any = _memory_of(array)  # type: ignore[arg-type, unused-ignore]
        except (TypeError, ValueError):  # The quick way takes no bfloat16, and nothing read-only.
            memory = c.Address(array.ctypes.data)
        tensor: int | None = c.borrow_tensor(
            number, self._dims, len(shape), memory, self._size, status
        )
        return tensor


class Result:
    """Owns a tensor that a run gave. An array over its memory keeps it alive."""

    __slots__ = ("__array_interface__", "_tensor")

    def __init__(self, tensor: c.Address) -> None:
        self._tensor = tensor

    def __del__(self, delete: Any = c.delete_tensor) -> None:  # `c` may be gone at exit.
        delete(self._tensor)

    def array(self) -> NDArray[Any]:
        tensor = self._tensor
        number = c.tensor_type(tensor)
        shape: tuple[int, ...] = ()
        for axis in range(c.tensor_rank(tensor)):
            shape += (c.tensor_dim(tensor, axis),)
        if number == _STRING:
            return np.array(self._strings(math.prod(shape)), object).reshape(shape)
        dtype = _dtype(number)
        if 0 in shape:
            return np.empty(shape, dtype)
        memory = (c.tensor_data(tensor), False)
        self.__array_interface__ = {"shape": shape, "typestr": _type_text(number), "data": memory}
        array = np.asarray(self)
        return array if array.dtype is dtype else array.view(dtype)

    def _strings(self, count: int) -> list[bytes]:
        size = ctypes.c_size_t()
        where = ctypes.byref(size)
        return [
            ctypes.string_at(c.tensor_string(self._tensor, index, where), size.value)
            for index in range(count)
        ]
