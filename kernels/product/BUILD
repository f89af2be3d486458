load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "product",
    deps = [
        "//kernels/product/compute",
        "//kernels/window",
    ],
)
