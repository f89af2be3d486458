# Shorthand for the formulas of gradients and rewrites.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "formula",
    deps = ["//core/op"],
)
