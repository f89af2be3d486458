# Ops on sparse and ragged tensors.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "sparse",
    deps = [
        "//core/formats",
        "//kernels/common/arguments",
        "//kernels/common/bytes",
        "//kernels/common/movement",
        "//kernels/common/sparse",
        "//kernels/common/variant",
        "//kernels/simd/element",
        "//kernels/simd/image",
        "//third_party:absl",
    ],
)
