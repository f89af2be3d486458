load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "input_shaped",
    hdrs = ["input_shaped.h"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//core/op"],
)

kernel_family(
    name = "nn",
    exclude = ["input_shaped.h"],
    deps = [
        ":input_shaped",
        "//kernels/array",
        "//kernels/array:movement",
        "//kernels/gpu:device_routines",
        "//kernels/math/scalar",
        "//kernels/random",
        "//kernels/simd/nn",
        "//kernels/window",
    ],
)
