# Recurrent cells, connectionist temporal classification and edit distances.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "sequence",
    deps = [
        "//kernels/common/arguments",
        "//kernels/common/product",
        "//kernels/common/sparse",
        "//kernels/simd/element",
        "//kernels/simd/search",
    ],
)
