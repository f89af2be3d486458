# What lets one piece of code serve the CPU and a GPU: marks for nvcc, and the weak routines to which
# the CPU's routines turn for tensors on a device. It links nothing.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "device",
    deps = ["//core/tensor"],
)
