load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "random",
    deps = [
        "//kernels/array:movement",
        "//kernels/gpu:device_routines",
        "//kernels/gpu:portable",
    ],
)
