# Hashing bytes, and reading numbers from them.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "bytes",
)
