# The kernels of GPUs. Files named *_functors.cc hold what runs there, and are built by nvcc, for
# the simulated device and for fibers. The other files check arguments and plan launches, and are
# built once. A binary links :on_host or :on_cuda.

load("//third_party/cuda:cuda.bzl", "needs_cuda")
load(":functors.bzl", "gpu_functors")

package(default_visibility = ["//kernels:devices"])

cc_library(
    name = "launch",
    srcs = ["stream.cc"],
    hdrs = [
        "arrays.h",
        "divisor.h",
        "elements.h",
        "group.h",
        "launch.h",
        "stream.h",
    ],
    deps = [
        "//core/op:device",
        "//kernels/common/device",
    ],
)

FUNCTOR_FILES = [
    "map_functors",
    "movement_functors",
    "normalization_functors",
    "reduction_functors",
    "spectrum_functors",
    "training_functors",
]

cc_library(
    name = "functor_headers",
    hdrs = [name + ".h" for name in FUNCTOR_FILES] + [
        "map_functions.h",
        "typed_access.h",
    ],
    deps = [
        ":launch",
        "//kernels/array",
        "//kernels/common/random",
        "//kernels/common/scalar",
        "//kernels/state",
    ],
)

gpu_functors(
    name = "functors",
    srcs = [name + ".cc" for name in FUNCTOR_FILES],
    deps = [":functor_headers"],
)

# Every kernel that needs none of NVIDIA's libraries.
cc_library(
    name = "ops",
    srcs = [
        "array_ops.cc",
        "assert_op.cc",
        "elementwise.cc",
        "elementwise_ops.cc",
        "indexing.cc",
        "map_steps.cc",
        "normalization_ops.cc",
        "reduce.cc",
        "reduction_ops.cc",
        "spectrum_ops.cc",
        "strided_copy.cc",
        "training_ops.cc",
    ],
    hdrs = [
        "elementwise.h",
        "reduce.h",
        "tensors.h",
    ],
    deps = [
        ":functor_headers",
        "//kernels/common/device",
        "//kernels/common/movement",
        "//kernels/fusion",
        "//kernels/math",
        "//kernels/nn",
        "//kernels/reduction",
        "//kernels/signal",
        "//kernels/signal:fourier",
    ],
    alwayslink = True,
)

cc_library(
    name = "on_host",
    deps = [
        ":functors_host",
        ":ops",
    ],
)

cc_library(
    name = "on_cuda",
    target_compatible_with = needs_cuda(),
    deps = [
        ":functors_cuda",
        ":ops",
    ],
)

cc_library(
    name = "comparison",
    testonly = True,
    srcs = ["comparison.cc"],
    hdrs = ["comparison.h"],
    deps = [
        ":ops",
        "//kernels/random",
        "//third_party:gtest_main",
    ],
)

# Holds these kernels against the CPU's, on whichever GPU the binary links.
cc_library(
    name = "comparison_cases",
    testonly = True,
    srcs = [
        "elementwise_test.cc",
        "movement_test.cc",
        "reduction_test.cc",
        "spectrum_test.cc",
        "training_test.cc",
    ],
    copts = ["-O0"],  # Optimizing the tests would take longer than running them.
    deps = [":comparison"],
    alwayslink = True,
)

cc_test(
    name = "comparison_test",
    deps = [
        ":comparison_cases",
        ":on_host",
        "//kernels/gpu/simulated:device",
    ],
)
