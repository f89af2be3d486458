# Checked views of sparse tensors and of ragged tensors' row splits.

load("//kernels/common:common.bzl", "common_library")

common_library(
    name = "sparse",
    deps = [
        "//core/op",
        "//kernels/common/movement",
    ],
)
