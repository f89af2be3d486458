# The functions of scalars behind element-wise ops. The CPU's loops and the GPU's functors both call
# them, so they use nothing that nvcc cannot compile.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "scalar",
    deps = [
        "//kernels/common/device",
        "//kernels/simd/element",
    ],
)
