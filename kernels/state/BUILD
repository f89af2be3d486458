load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "state",
    deps = [
        "//kernels/list",
        "//kernels/list:variant_value",
    ],
)
