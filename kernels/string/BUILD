# Ops on strings: text, regular expressions, numbers, encodings and hashes.

load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "string",
    deps = [
        "//core/tensor:short_copy",
        "//kernels/common/bytes",
        "//kernels/common/keys",
        "//kernels/common/movement",
        "//kernels/common/regex",
        "//kernels/common/sparse",
        "//kernels/common/unicode",
        "//third_party:absl",
        "//third_party:re2",
    ],
)

cc_test(
    name = "searcher_test",
    size = "small",
    srcs = ["searcher_test.cc"],
    deps = [
        ":string",
        "//third_party:gtest_main",
    ],
)
