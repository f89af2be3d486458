"""As much of the C API as it takes to list devices, build a graph and run it.

As a program, it lists the types of the devices of the library that it is given.
"""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


P = c_void_p
# Each function's result, then its parameters.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "AddInput": (None, P, Output),
    "AddInputList": (None, P, POINTER(Output), c_int),
    "AllocateTensor": (P, c_int, POINTER(c_int64), c_int, c_size_t),
    "DeleteDeviceList": (None, P),
    "DeleteGraph": (None, P),
    "DeleteSession": (None, P, P),
    "DeleteSessionOptions": (None, P),
    "DeleteStatus": (None, P),
    "DeleteTensor": (None, P),
    "DeviceListCount": (c_int, P),
    "DeviceListType": (c_char_p, P, c_int, P),
    "FinishOperation": (P, P, P),
    "GetCode": (c_int, P),
    "Message": (c_char_p, P),
    "NewGraph": (P,),
    "NewOperation": (P, P, c_char_p, c_char_p),
    "NewSession": (P, P, P, P),
    "NewSessionOptions": (P,),
    "NewStatus": (P,),
    "SessionListDevices": (P, P, P),
    "SessionRun": (None, P, P, P, P, c_int, P, P, c_int, P, c_int, P, P),
    "SetAttrBool": (None, P, c_char_p, ctypes.c_ubyte),
    "SetAttrFloat": (None, P, c_char_p, ctypes.c_float),
    "SetAttrIntList": (None, P, c_char_p, POINTER(c_int64), c_int),
    "SetAttrShape": (None, P, c_char_p, POINTER(c_int64), c_int),
    "SetAttrString": (None, P, c_char_p, c_char_p, c_size_t),
    "SetAttrTensor": (None, P, c_char_p, P, P),
    "SetAttrType": (None, P, c_char_p, c_int),
    "TensorByteSize": (c_size_t, P),
    "TensorData": (P, P),
}
DTYPES = {"float32": 1, "int32": 3, "bfloat16": 14}
BFLOAT16 = SimpleNamespace(name="bfloat16")  # In place of a dtype, which NumPy lacks.


def int64s(values: Sequence[int]) -> Any:
    return (c_int64 * len(values))(*values)


class Session:
    """A graph and its session. Arrays are NumPy's, and a failure raises RuntimeError."""

    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library))
        for name, (result, *parameters) in SIGNATURES.items():
            function = getattr(self.library, f"TF_{name}")
            function.restype, function.argtypes = result, parameters
        self.status = self.library.TF_NewStatus()
        self.graph = self.library.TF_NewGraph()
        options = self.library.TF_NewSessionOptions()
        self.session = self.checked(self.library.TF_NewSession, self.graph, options)
        self.library.TF_DeleteSessionOptions(options)
        self.nodes = 0

    def close(self) -> None:
        self.checked(self.library.TF_DeleteSession, self.session)
        self.library.TF_DeleteGraph(self.graph)
        self.library.TF_DeleteStatus(self.status)

    def checked(self, function: Any, *arguments: Any) -> Any:
        result = function(*arguments, self.status)
        if self.library.TF_GetCode(self.status):
            raise RuntimeError(self.library.TF_Message(self.status).decode())
        return result

    def device_types(self) -> list[str]:
        tf = self.library
        devices = self.checked(tf.TF_SessionListDevices, self.session)
        count = tf.TF_DeviceListCount(devices)
        types = [self.checked(tf.TF_DeviceListType, devices, i).decode() for i in range(count)]
        tf.TF_DeleteDeviceList(devices)
        return types

    def tensor(self, array: Any) -> Any:
        """A copy of an array in row-major order, for the caller to delete."""
        dtype, dims = DTYPES[array.dtype.name], int64s(array.shape)
        tensor = self.library.TF_AllocateTensor(dtype, dims, array.ndim, array.nbytes)
        ctypes.memmove(self.library.TF_TensorData(tensor), array.ctypes.data, array.nbytes)
        return tensor

    def add(self, op: str, *inputs: Output | list[Output], **attrs: Any) -> Output:
        """An attr is a bool, float, string, list of ints, tuple (a shape), dtype or array."""
        tf = self.library
        self.nodes += 1
        node = tf.TF_NewOperation(self.graph, op.encode(), f"{op}_{self.nodes}".encode())
        for given in inputs:
            if isinstance(given, list):
                tf.TF_AddInputList(node, (Output * len(given))(*given), len(given))
            else:
                tf.TF_AddInput(node, given)
        for name, value in attrs.items():
            self.set_attr(node, name.encode(), value)
        return Output(self.checked(tf.TF_FinishOperation, node), 0)

    def set_attr(self, node: Any, name: bytes, value: Any) -> None:
        tf = self.library
        if isinstance(value, bool):
            tf.TF_SetAttrBool(node, name, value)
        elif isinstance(value, float):
            tf.TF_SetAttrFloat(node, name, value)
        elif isinstance(value, str):
            tf.TF_SetAttrString(node, name, value.encode(), len(value.encode()))
        elif isinstance(value, list):
            tf.TF_SetAttrIntList(node, name, int64s(value), len(value))
        elif isinstance(value, tuple):
            tf.TF_SetAttrShape(node, name, int64s(value), len(value))
        elif hasattr(value, "nbytes"):
            tensor = self.tensor(value)
            self.checked(tf.TF_SetAttrTensor, node, name, tensor)
            tf.TF_DeleteTensor(tensor)
        else:
            tf.TF_SetAttrType(node, name, DTYPES[value.name])

    def run(self, feeds: Sequence[Output], tensors: Sequence[Any], fetch: Output) -> Any:
        """Returns the fetched tensor, for the caller to delete."""
        count, result = len(feeds), c_void_p()
        inputs = ((Output * count)(*feeds), (c_void_p * count)(*tensors), count)
        outputs = (ctypes.byref(fetch), ctypes.byref(result), 1)
        self.checked(
            self.library.TF_SessionRun, self.session, None, *inputs, *outputs, None, 0, None
        )
        return result

    def bytes_of(self, tensor: Any) -> bytes:
        tf = self.library
        return ctypes.string_at(tf.TF_TensorData(tensor), tf.TF_TensorByteSize(tensor))


if __name__ == "__main__":
    print(*Session(Path(sys.argv[1])).device_types())
