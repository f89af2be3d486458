# What the ops on variables, tables, queues and other resources have in common.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "resource",
    deps = ["//core/op"],
)
