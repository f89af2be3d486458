# Datasets, their iterators, and optionals.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "dataset",
    deps = [
        "//core/op:named_resource",
        "//kernels/common/movement",
        "//kernels/common/resource",
        "//kernels/common/variant",
    ],
)
