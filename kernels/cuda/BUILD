# NVIDIA's GPUs: the device, and the calls to cuBLASLt and cuDNN. Only under --config=cuda.

load("@cuda//:toolkit.bzl", "CAPABILITIES")
load("//third_party/cuda:cuda.bzl", "needs_cuda")

# Without CUDA's runtime, so that tests can link a fake one.
cc_library(
    name = "device",
    srcs = glob(
        ["*.cc"],
        exclude = ["platform.cc"],
    ),
    hdrs = glob(["*.h"]),
    target_compatible_with = needs_cuda(),
    visibility = [":__subpackages__"],
    deps = [
        "//core/base/os",
        "//core/op:device",
        "//kernels/gpu/library:backend",
        "@cuda//:headers",
    ],
    alwayslink = True,
)

cc_library(
    name = "cuda",
    srcs = ["platform.cc"],
    local_defines = ['RUNNEL_CUDA_CAPABILITIES=\\"%s\\"' % ",".join(CAPABILITIES)],
    visibility = ["//c:__pkg__"],
    deps = [
        ":device",
        "//kernels/gpu:on_cuda",
        "//kernels/gpu/library:on_cuda",
        "@cuda//:runtime",
    ],
    alwayslink = True,
)

# For ci/gpu_check: it needs a GPU.
cc_binary(
    name = "against_cpu_test",
    testonly = True,
    deps = [
        ":cuda",
        "//kernels/gpu:comparison_cases",
        "//kernels/gpu/library:against_cpu",
        "//kernels/gpu/library:realistic",
    ],
)
