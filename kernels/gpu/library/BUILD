# The GPU's ops that rest on a tuned library: products, convolution, pooling and batch norm.

load("//kernels/gpu:functors.bzl", "gpu_functors")

package(default_visibility = ["//kernels:__subpackages__"])

cc_library(
    name = "problems",
    hdrs = [
        "direct.h",
        "even_padding.h",
        "problems.h",
    ],
    deps = [
        "//core/tensor",
        "//kernels/simd/product",
    ],
)

cc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [
        ":problems",
        "//core/op:device",
    ],
)

gpu_functors(
    name = "direct",
    srcs = glob(["*_functors.cc"]),
    deps = [
        ":problems",
        "//kernels/math/scalar",
    ],
)

cc_library(
    name = "ops",
    srcs = glob(["*_ops.cc"]) + ["solve.cc"],
    hdrs = ["solve.h"],
    deps = [
        ":backend",
        "//kernels/array:movement",
        "//kernels/nn",
        "//kernels/product",
    ],
    alwayslink = True,
)

cc_library(
    name = "on_host",
    srcs = ["simulated_backend.cc"],
    deps = [
        ":direct_host",
        ":ops",
    ],
    alwayslink = True,
)

# The cases of a test, for whichever GPU is linked with them.
cc_library(
    name = "against_cpu",
    testonly = True,
    srcs = ["against_cpu_test.cc"],
    copts = ["-O0"],  # Optimizing the tests themselves would triple their time to compile.
    deps = [
        ":ops",
        "//third_party:gtest_main",
    ],
    alwayslink = True,
)

cc_test(
    name = "against_cpu_test",
    size = "small",
    deps = [
        ":against_cpu",
        ":on_host",
        "//kernels/gpu:on_host",
        "//kernels/gpu/simulated:device",
    ],
)

cc_library(
    name = "on_cuda",
    deps = [
        ":direct_cuda",
        ":ops",
    ],
)
