# The GPU's heavy ops: products and convolution, which rest on tuned libraries, and pooling, batch
# norm and attention.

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

cc_library(
    name = "epilogue",
    hdrs = ["epilogue.h"],
    deps = [
        ":problems",
        "//kernels/gpu:functor_headers",
    ],
)

gpu_functors(
    name = "direct",
    srcs = glob(["*_functors.cc"]),
    deps = [":epilogue"],
)

cc_library(
    name = "ops",
    srcs = glob(["*_ops.cc"]) + [
        "attention_rewrites.cc",
        "solve.cc",
    ],
    hdrs = [
        "attention.h",
        "solve.h",
    ],
    deps = [
        ":backend",
        "//kernels/array:movement",
        "//kernels/gpu:device_routines",
        "//kernels/gpu:ops",
        "//kernels/math",
        "//kernels/nn",
        "//kernels/product",
    ],
    alwayslink = True,
)

cc_library(
    name = "simulated_backend",
    srcs = ["simulated_backend.cc"],
    deps = [":ops"],
    alwayslink = True,
)

cc_library(
    name = "on_host",
    deps = [
        ":direct_host",
        ":simulated_backend",
    ],
)

# The cases of a test, for whichever GPU is linked with them.
cc_library(
    name = "against_cpu",
    testonly = True,
    srcs = [
        "against_cpu_test.cc",
        "attention_test.cc",
    ],
    copts = ["-O0"],  # Optimizing the tests themselves would triple their time to compile.
    deps = [
        ":ops",
        "//kernels/gpu:comparison",
    ],
    alwayslink = True,
)

# Cases that are too large for mocks and fibers.
cc_library(
    name = "realistic",
    testonly = True,
    srcs = ["realistic_test.cc"],
    copts = ["-O0"],
    deps = [
        ":ops",
        "//kernels/gpu:comparison",
    ],
    alwayslink = True,
)

cc_test(
    name = "against_cpu_test",
    deps = [
        ":against_cpu",
        ":on_host",
        ":realistic",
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
