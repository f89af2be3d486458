load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "control",
    deps = ["//core/op:device"],
)
