"""The C functions that this package calls, and their errors."""

import ctypes
import enum
from ctypes import POINTER, c_char_p, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

PREFIX = Path(__file__).resolve().parent
"""The folder that holds Runnel's bin, include and lib."""


class Code(enum.IntEnum):
    """TF_Code, without OK."""

    CANCELLED = 1
    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    DEADLINE_EXCEEDED = 4
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class RunnelError(RuntimeError):
    """A failure that the library reported."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


class CTensorSpec(ctypes.Structure):
    _fields_ = [
        ("key", c_char_p),
        ("name", c_char_p),
        ("dtype", c_int),
        ("num_dims", c_int),
        ("dims", POINTER(c_int64)),
    ]


class CSignature(ctypes.Structure):
    _fields_ = [
        ("key", c_char_p),
        ("method", c_char_p),
        ("num_inputs", c_int),
        ("num_outputs", c_int),
        ("inputs", POINTER(CTensorSpec)),
        ("outputs", POINTER(CTensorSpec)),
    ]


# A call through the first releases the GIL. The second is for calls that are shorter than that.
_slow = ctypes.CDLL(str(PREFIX / "lib/libtensorflow.so.2"))
_quick = ctypes.PyDLL(str(PREFIX / "lib/libtensorflow.so.2"))


def _declare(function: Any, result: Any, *parameters: Any) -> Any:
    function.restype, function.argtypes = result, parameters
    return function


def _declare_unchecked(function: Any, result: Any) -> Any:
    """For the calls of every run, which checked parameters would make twice as slow.

    Give a pointer as an Address, a ctypes array, bytes or None, and a size as a c_size_t. Python's
    own integers become C's int.
    """
    function.restype = result
    return function


class Address(c_void_p):
    """As a result, it stays a pointer that can be passed on, where c_void_p becomes an int."""


_p = c_void_p
new_status = _declare(_quick.TF_NewStatus, Address)
delete_status = _declare(_quick.TF_DeleteStatus, None, _p)
status_code = _declare_unchecked(_quick.TF_GetCode, c_int)
status_message = _declare(_quick.TF_Message, c_char_p, _p)

borrow_tensor = _declare_unchecked(_quick.RN_BorrowTensor, _p)
new_string_tensor = _declare(_quick.RN_NewStringTensor, _p, _p, c_int, _p, _p, c_int, _p)
delete_tensor = _declare(_quick.TF_DeleteTensor, None, _p)
tensor_type = _declare_unchecked(_quick.TF_TensorType, c_int)
tensor_rank = _declare_unchecked(_quick.TF_NumDims, c_int)
tensor_dim = _declare_unchecked(_quick.TF_Dim, c_int64)
tensor_data = _declare_unchecked(_quick.TF_TensorData, _p)
tensor_string = _declare(_quick.RN_TensorString, _p, _p, c_int64, _p)

new_options = _declare(_quick.TF_NewSessionOptions, _p)
delete_options = _declare(_quick.TF_DeleteSessionOptions, None, _p)
set_threads = _declare(_quick.RN_SetThreads, None, _p, c_int, _p)
set_precision = _declare(_quick.RN_SetPrecision, None, _p, c_char_p, _p)
set_timeout = _declare(_quick.RN_SetTimeout, None, _p, c_int64, _p)

load_model = _declare(_slow.RN_LoadModel, Address, c_char_p, c_char_p, _p, _p)
delete_model = _declare(_slow.RN_DeleteModel, None, _p)
find_signature = _declare(_quick.RN_ModelFindSignature, POINTER(CSignature), _p, c_char_p, _p)
run_signature = _declare_unchecked(_slow.RN_RunSignature, None)

__version__: str = _declare(_quick.RN_Version, c_char_p)().decode()


def error_in(status: Address) -> RunnelError:
    return RunnelError(Code(status_code(status)), status_message(status).decode(errors="replace"))


class Status:
    """Owns a TF_Status."""

    def __init__(self) -> None:
        self.address: Address = new_status()

    def __del__(self, delete: Any = delete_status) -> None:  # Globals may be gone at exit.
        delete(self.address)


def call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter is a status, and raises its error."""
    status = Status()
    result = function(*arguments, status.address)
    if status_code(status.address):
        raise error_in(status.address)
    return result


def c_string(text: bytes) -> bytes:
    """`text`, unless C would see only a part of it."""
    if b"\0" in text:
        raise ValueError(f"{text!r} holds a NUL")
    return text
