"""Times a gradient of eager dense layers on Runnel's tape, and prints the seconds.

usage: tape.py LIBRARY LAYERS
"""

import ctypes as C
import sys

from benchmarks.interfaces.calls import FLOAT, ONE_THREAD
from benchmarks.interfaces.timing import SHAPE, least_time
from benchmarks.ops.c_api import Handle, Library, array


def main() -> None:
    tf, layers = Library(sys.argv[1]), int(sys.argv[2])
    options = tf.TFE_NewContextOptions()
    tf.TFE_ContextOptionsSetConfig(options, ONE_THREAD, len(ONE_THREAD))
    context = tf.TFE_NewContext(options)

    def zeros(rows: int, columns: int) -> Handle:
        size = 4 * rows * columns
        tensor = tf.TF_AllocateTensor(FLOAT, array(C.c_int64, [rows, columns]), 2, size)
        C.memset(tf.TF_TensorData(tensor), 0, size)
        handle: Handle = tf.TFE_NewTensorHandle(tensor)
        return handle

    def execute(name: bytes, *inputs: Handle) -> Handle:
        op, result = tf.TFE_NewOp(context, name), C.c_void_p()
        for handle in inputs:
            tf.TFE_OpAddInput(op, handle)
        tf.TFE_Execute(op, C.byref(result), C.byref(C.c_int(1)))
        tf.TFE_DeleteOp(op)
        return result.value or 0

    x = zeros(*SHAPE)
    weights = array(C.c_void_p, [zeros(SHAPE[1], SHAPE[1]) for _ in range(layers)])

    def use() -> None:
        tape, values = tf.RN_NewTape(context), [x]
        for weight in weights:
            tf.RN_TapeWatch(tape, weight)
            values.append(execute(b"MatMul", values[-1], weight))
            values.append(execute(b"Tanh", values[-1]))
        gradients = (C.c_void_p * layers)()
        tf.RN_TapeGradients(
            tape, array(C.c_void_p, values[-1:]), 1, weights, layers, None, gradients
        )
        tf.RN_DeleteTape(tape)
        for handle in (*values[1:], *gradients):
            tf.TFE_DeleteTensorHandle(handle)

    print(least_time(use))


if __name__ == "__main__":
    main()
