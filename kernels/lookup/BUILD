load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "lookup",
    deps = [
        "//kernels/list",
        "//third_party:absl",
    ],
)
