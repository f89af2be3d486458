# Checks of inputs' shapes, and inputs that hold indices or sizes.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "arguments",
    deps = ["//core/op"],
)
