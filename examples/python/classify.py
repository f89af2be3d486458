"""Runs a model from Python with ctypes and NumPy, copying neither inputs nor outputs.

LD_LIBRARY_PATH=PREFIX/lib python3 classify.py ../shapes_model
"""

import ctypes
import math
import os
import sys
import weakref
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

# By their TF_DataType. Strings need TF_StringCopy, and are left out here.
DTYPES = {1: "float32", 2: "float64", 3: "int32", 4: "uint8", 9: "int64", 10: "bool"}
DTYPE_NUMBERS = {np.dtype(name): number for number, name in DTYPES.items()}


class Output(ctypes.Structure):
    _fields_ = [("operation", c_void_p), ("index", c_int)]


def load_library() -> ctypes.CDLL:
    library = ctypes.CDLL("libtensorflow.so.2")
    ptr = c_void_p
    prototypes: dict[str, tuple[Any, list[Any]]] = {
        "TF_NewStatus": (ptr, []),
        "TF_DeleteStatus": (None, [ptr]),
        "TF_GetCode": (c_int, [ptr]),
        "TF_Message": (c_char_p, [ptr]),
        "TF_NewTensor": (ptr, [c_int, ptr, c_int, ptr, c_size_t, ptr, ptr]),
        "TF_DeleteTensor": (None, [ptr]),
        "TF_TensorDefaultAlignment": (c_size_t, []),
        "TF_TensorType": (c_int, [ptr]),
        "TF_NumDims": (c_int, [ptr]),
        "TF_Dim": (c_int64, [ptr, c_int]),
        "TF_TensorData": (ptr, [ptr]),
        "TF_TensorByteSize": (c_size_t, [ptr]),
        "TF_SessionRun": (None, [ptr, ptr, ptr, ptr, c_int, ptr, ptr, c_int, ptr, c_int, ptr, ptr]),
        "RN_LoadModel": (ptr, [c_char_p, c_char_p, ptr, ptr]),
        "RN_DeleteModel": (None, [ptr]),
        "RN_ModelSession": (ptr, [ptr]),
        "RN_ModelInput": (Output, [ptr, c_char_p, c_char_p, ptr]),
        "RN_ModelOutput": (Output, [ptr, c_char_p, c_char_p, ptr]),
    }
    for name, (result, arguments) in prototypes.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


lib = load_library()


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is a status, and raises its error."""
    status = lib.TF_NewStatus()
    try:
        result = function(*arguments, status)
        if lib.TF_GetCode(status) != 0:
            raise RuntimeError(lib.TF_Message(status).decode(errors="replace"))
        return result
    finally:
        lib.TF_DeleteStatus(status)


def aligned_zeros(shape: tuple[int, ...], dtype: str) -> np.ndarray:
    """An array that the library uses in place. It copies one that is less aligned."""
    alignment = lib.TF_TensorDefaultAlignment()
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + alignment, np.uint8)
    start = -memory.ctypes.data % alignment
    return memory[start : start + size].view(dtype).reshape(shape)


def as_tensor(array: np.ndarray) -> Any:
    """A tensor over a contiguous array, which has to outlive it."""
    dims = (c_int64 * array.ndim)(*array.shape)
    dtype = DTYPE_NUMBERS[array.dtype]
    return lib.TF_NewTensor(dtype, dims, array.ndim, array.ctypes.data, array.nbytes, None, None)


def as_array(tensor: Any) -> np.ndarray:
    """An array over a tensor, which is deleted with the array's last view."""
    memory = (ctypes.c_char * lib.TF_TensorByteSize(tensor)).from_address(lib.TF_TensorData(tensor))
    weakref.finalize(memory, lib.TF_DeleteTensor, tensor)
    shape = [lib.TF_Dim(tensor, axis) for axis in range(lib.TF_NumDims(tensor))]
    return np.frombuffer(memory, DTYPES[lib.TF_TensorType(tensor)]).reshape(shape)


class Model:
    def __init__(self, path: str) -> None:
        self._model = call(lib.RN_LoadModel, os.fsencode(path), None, None)
        weakref.finalize(self, lib.RN_DeleteModel, self._model)

    def run(self, inputs: dict[str, np.ndarray], outputs: list[str]) -> list[np.ndarray]:
        """Runs the default signature. Other threads go on meanwhile."""
        feeds = [call(lib.RN_ModelInput, self._model, None, key.encode()) for key in inputs]
        fetches = [call(lib.RN_ModelOutput, self._model, None, key.encode()) for key in outputs]
        arrays = [np.asarray(array, order="C") for array in inputs.values()]
        values = (c_void_p * len(feeds))(*map(as_tensor, arrays))
        results = (c_void_p * len(fetches))()
        fed = ((Output * len(feeds))(*feeds), values, len(feeds))
        fetched = ((Output * len(fetches))(*fetches), results, len(fetches))
        try:
            session = lib.RN_ModelSession(self._model)
            call(lib.TF_SessionRun, session, None, *fed, *fetched, None, 0, None)
        finally:
            for value in values:
                lib.TF_DeleteTensor(value)
        return [as_array(result) for result in results]


def main() -> None:
    pictures = aligned_zeros((1, 8, 8), "float32")
    pictures[0, 3, 1:6] = pictures[0, 1:6, 3] = 1
    tensor = as_tensor(pictures)
    assert lib.TF_TensorData(tensor) == pictures.ctypes.data, "the input would be copied"
    lib.TF_DeleteTensor(tensor)

    [probabilities] = Model(sys.argv[1]).run({"pictures": pictures}, ["probabilities"])
    print("It is a", ["plus", "cross", "square"][probabilities[0].argmax()])


if __name__ == "__main__":
    main()
