# Products and convolutions of tensors whose shapes have been checked: the choice of an algorithm,
# blocking for the caches and sharing among threads.

cc_library(
    name = "compute",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_benchmark.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//core/base",
        "//core/tensor",
        "//kernels/simd/convert",
        "//kernels/simd/product",
    ],
)

cc_test(
    name = "compute_test",
    size = "small",
    srcs = ["compute_test.cc"],
    deps = [
        ":compute",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "locality_test",
    size = "small",
    srcs = ["locality_test.cc"],
    deps = [
        ":compute",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "narrow_test",
    size = "small",
    srcs = ["narrow_test.cc"],
    deps = [
        ":compute",
        "//third_party:gtest_main",
    ],
)

cc_binary(
    name = "compute_benchmark",
    srcs = ["compute_benchmark.cc"],
    deps = [
        ":compute",
        "//third_party:benchmark",
    ],
)
