load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "product",
    deps = [
        "//kernels/array:movement",
        "//kernels/product/compute",
        "//kernels/window",
    ],
)
