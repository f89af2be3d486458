"""Loads a model, and runs its signatures."""

import ctypes
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from numpy.typing import ArrayLike, NDArray

from runnel_tensorflow import _library as c
from runnel_tensorflow._tensors import Input, Result, type_name

_MAX_IDLE_CALLERS = 16


@dataclass(frozen=True)
class TensorSpec:
    """A signature's input or output. None stands for any length, or for any shape."""

    dtype: str
    shape: tuple[int | None, ...] | None


class _Handle:
    """Owns an RN_Model."""

    def __init__(self, address: c.Address) -> None:
        self.address = address

    def __del__(self, delete: Any = c.delete_model) -> None:  # `c` may be gone at exit.
        delete(self.address)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a model cannot be pickled or deeply copied: load it again")


def _spec(spec: c.CTensorSpec) -> TensorSpec:
    dims = tuple(None if dim < 0 else dim for dim in spec.dims[: max(spec.num_dims, 0)])
    return TensorSpec(type_name(spec.dtype), None if spec.num_dims < 0 else dims)


def _c_text(text: str | None) -> bytes | None:
    return None if text is None else c.c_string(text.encode())


class _Caller:
    """Runs a signature with one list of inputs, and keeps C's arguments from call to call.

    For one thread at a time.
    """

    def __init__(self, model: "Model", keys: tuple[str, ...]) -> None:
        for key in keys:
            if key not in model.inputs:
                raise TypeError(f"there is no input {key!r}, only {list(model.inputs)}")
        self._inputs = [Input(key, model._input_types[key]) for key in keys]
        self._output_keys = tuple(model.outputs)
        self._input_tensors = (ctypes.c_void_p * len(keys))()
        self._output_tensors = (ctypes.c_void_p * len(model.outputs))()
        self._status = c.Status()
        self._arguments = (
            model._handle.address,
            model._signature,
            (ctypes.c_char_p * len(keys))(*map(_c_text, keys)),
            self._input_tensors,
            len(keys),
            None,
            self._output_tensors,
            len(model.outputs),
            None,
            self._status.address,
        )

    def run(self, values: Iterable[ArrayLike]) -> dict[str, NDArray[Any]]:
        status, inputs = self._status.address, self._inputs
        tensors, outputs = self._input_tensors, self._output_tensors
        results: dict[str, Any] = {}
        count = 0
        try:
            for value in values:
                if (tensor := inputs[count].new_tensor(value, status)) is None:
                    raise c.error_in(status)
                tensors[count] = tensor
                count += 1
            c.run_signature(*self._arguments)
        finally:
            while count:
                count -= 1
                c.delete_tensor(tensors[count])
                inputs[count].array = None
            # Even after a KeyboardInterrupt, each output gets an owner. A failure leaves NULL.
            for key in self._output_keys:
                results[key] = Result(c.Address(outputs[count]))
                outputs[count] = None
                count += 1
        if c.status_code(status):
            raise c.error_in(status)
        for key in self._output_keys:
            results[key] = results[key].array()
        return results


class Model:
    """One signature of a loaded model. Several threads may call it at once."""

    def __init__(self, handle: _Handle, signature: str | None) -> None:
        found = c.call(c.find_signature, handle.address, _c_text(signature)).contents
        inputs, outputs = found.inputs[: found.num_inputs], found.outputs[: found.num_outputs]
        self.inputs: dict[str, TensorSpec] = {spec.key.decode(): _spec(spec) for spec in inputs}
        self.outputs: dict[str, TensorSpec] = {spec.key.decode(): _spec(spec) for spec in outputs}
        self._handle = handle
        self._signature: bytes = found.key
        self._input_types: dict[str, int] = {spec.key.decode(): spec.dtype for spec in inputs}
        # By the keys of their inputs. A call takes its caller out of here while it runs.
        self._idle_callers: dict[tuple[str, ...], _Caller] = {}

    def signature(self, key: str) -> "Model":
        """Another signature of the same model, which shares its variables."""
        return Model(self._handle, key)

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, NDArray[Any]]:
        """Runs the signature with the GIL released, and returns its outputs by key."""
        keys = tuple(inputs)
        caller = self._idle_callers.pop(keys, None) or _Caller(self, keys)
        results = caller.run(inputs.values())
        if len(self._idle_callers) < _MAX_IDLE_CALLERS:
            self._idle_callers[keys] = caller
        return results


def load(
    path: str | os.PathLike[str],
    *,
    signature: str | None = None,
    tags: str | None = None,
    threads: int = 0,
    precision: str | None = None,
    timeout: float = 0,
) -> Model:
    """Loads a SavedModel, the highest of a folder of numbered versions, or a frozen graph.

    Args:
        path: The folder or the file.
        signature: Its key. The default is the only one, or else "serving_default".
        tags: Choose among a SavedModel's graphs, separated by commas.
        threads: How many one call may use. Zero is one for each CPU.
        precision: "float32", "bfloat16" or "int8". The default is RUNNEL_PRECISION's.
        timeout: The seconds after which a call fails. Zero is never.
    """
    options = c.new_options()
    try:
        c.call(c.set_threads, options, threads)
        c.call(c.set_timeout, options, math.ceil(timeout * 1000))
        if precision is not None:
            c.call(c.set_precision, options, _c_text(precision))
        address = c.call(c.load_model, c.c_string(os.fsencode(path)), _c_text(tags), options)
    finally:
        c.delete_options(options)
    return Model(_Handle(address), signature)
