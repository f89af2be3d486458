# Inner loops, compiled once for each instruction set. Each topic has a folder with a simd_library.

package(default_visibility = ["//kernels:__subpackages__"])

cc_library(
    name = "dispatch",
    srcs = ["dispatch.cc"],
    hdrs = ["dispatch.h"],
)

cc_library(
    name = "vector",
    hdrs = [
        "vector.h",
        "vector_math.h",
    ],
    visibility = [":__subpackages__"],
    deps = [
        ":dispatch",
        "//third_party:eigen",
    ],
)

cc_test(
    name = "dispatch_test",
    size = "small",
    srcs = ["dispatch_test.cc"],
    deps = [
        ":dispatch",
        "//third_party:gtest_main",
    ],
)
