# Variables and optimizers.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "state",
    deps = [
        "//kernels/common/device",
        "//kernels/common/movement",
        "//kernels/common/resource",
        "//kernels/common/variant",
    ],
)
