# Variables and optimizers.

load("//kernels:family.bzl", "kernel_family")
load("//kernels/simd:simd.bzl", "simd_library")

kernel_family(
    name = "state",
    exclude = ["float_update_loops.cc"],
    deps = [
        ":float_update_loops",
        "//core/op:pinned_shape",
        "//kernels/common/device",
        "//kernels/common/movement",
        "//kernels/common/resource",
        "//kernels/common/variant",
    ],
)

simd_library(
    name = "float_update_loops",
    srcs = ["float_update_loops.cc"],
    hdrs = [
        "update_loop.h",
        "update_rules.h",
    ],
    copts = ["-fno-trapping-math"],  # Or only AVX-512 vectorizes a division under a condition.
    deps = [
        "//kernels/common/device",
        "//kernels/simd:vectorize",
    ],
)
