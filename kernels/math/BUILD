# Element-wise ops.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "math",
    deps = [
        "//kernels/common/iteration",
        "//kernels/common/scalar",
        "//kernels/common/variant",
        "//kernels/simd/convert",
        "//third_party:eigen",
    ],
)
