load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "state",
    deps = [
        "//kernels/gpu:device_routines",
        "//kernels/gpu:portable",
        "//kernels/list",
        "//kernels/list:variant_value",
    ],
)
