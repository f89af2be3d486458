# Ops that combine or rank the elements along axes: reductions, scans, segments, counts and searches.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "reduction",
    deps = ["//kernels/common/iteration"],
)
