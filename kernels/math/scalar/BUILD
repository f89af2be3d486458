# The functions of scalars behind element-wise ops. The CPU's loops and the GPU's functors both call
# them, so they use nothing that nvcc cannot compile.

cc_library(
    name = "scalar",
    hdrs = glob(["*.h"]),
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//kernels/gpu:portable",
        "//kernels/simd/element",
    ],
)
