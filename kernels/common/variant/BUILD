# Variant values that hold tensors, and the sums that their gradients need.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "variant",
    deps = [
        "//core/op:device",
        "//kernels/common/device",
    ],
)
