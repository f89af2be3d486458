# Inner loops, compiled once for each instruction set. Each topic has a folder with a simd_library.

package(default_visibility = ["//kernels:__subpackages__"])

cc_library(
    name = "dispatch",
    srcs = ["dispatch.cc"],
    hdrs = ["dispatch.h"],
    implementation_deps = [":features"],
)

cc_library(
    name = "features",
    srcs = ["features.cc"],
    hdrs = ["features.h"],
    implementation_deps = ["//core/base/os:arm_processor"],
)

cc_library(
    name = "vector",
    hdrs = [
        "vector.h",
        "vector_math.h",
    ],
    visibility = [
        ":__subpackages__",
        "//kernels/state:__pkg__",  # The optimizers' rules are compiled for each instruction set.
    ],
    deps = [
        ":dispatch",
        "//third_party:eigen",
    ],
)

cc_library(
    name = "lanes",
    hdrs = ["lanes.h"],
    visibility = [":__subpackages__"],
    deps = [":typed_vector"],
)

cc_library(
    name = "narrow_vector",
    hdrs = ["narrow_vector.h"],
    visibility = [":__subpackages__"],
    deps = ["//core/tensor"],
)

cc_library(
    name = "by_type",
    hdrs = ["by_type.h"],
    deps = [
        ":dispatch",
        "//core/tensor",
    ],
)

cc_library(
    name = "typed_vector",
    hdrs = [
        "typed_math.h",
        "typed_vector.h",
    ],
    visibility = [":__subpackages__"],
    deps = [
        ":narrow_vector",
        ":vectorize",
    ],
)

cc_library(
    name = "vectorize",
    hdrs = ["vectorize.h"],
)

cc_test(
    name = "dispatch_test",
    size = "small",
    srcs = ["dispatch_test.cc"],
    deps = [
        ":dispatch",
        ":features",
        "//third_party:gtest_main",
    ],
)
