# Runs the code that is written for nvcc, with its warps and blocks, without a GPU. The sanitizers
# cannot follow fibers.

package(default_testonly = True)

cc_library(
    name = "cuda",
    srcs = ["block.cc"],
    hdrs = glob(["*.h"]),
    visibility = ["//kernels/gpu:__subpackages__"],
    deps = ["//kernels/gpu:launch"],
)

cc_test(
    name = "block_test",
    size = "small",
    srcs = ["block_test.cc"],
    tags = ["uninstrumented"],
    deps = [
        ":cuda",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "comparison_test",
    tags = ["uninstrumented"],
    deps = [
        "//kernels/gpu:comparison_cases",
        "//kernels/gpu:functors_fibers",
        "//kernels/gpu/library:against_cpu",
        "//kernels/gpu/library:direct_fibers",
        "//kernels/gpu/library:simulated_backend",
        "//kernels/gpu/simulated:device",
    ],
)
