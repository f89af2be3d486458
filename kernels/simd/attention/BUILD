# The loops between the two products of attention.

load("//kernels/simd:simd.bzl", "simd_library")

simd_library(
    name = "attention",
    srcs = ["loops.cc"],
    hdrs = ["loops.h"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//kernels/simd:typed_vector"],
)
