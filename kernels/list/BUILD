load("//kernels:family.bzl", "kernel_family")

cc_library(
    name = "variant_value",
    srcs = [
        "accumulate.cc",
        "variant_value.cc",
    ],
    hdrs = [
        "accumulate.h",
        "variant_value.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//core/op:device",
        "//kernels/gpu:device_routines",
    ],
)

kernel_family(
    name = "list",
    exclude = [
        "accumulate.*",
        "variant_value.*",
    ],
    implementation_deps = ["//core/base/os"],
    deps = [
        ":variant_value",
        "//core/op:named_resource",
        "//core/op:waiting",
        "//kernels/array:movement",
        "//kernels/random",
        "//third_party:absl",
    ],
)

cc_test(
    name = "list_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":list",
        ":variant_value",
        "//core/op",
        "//third_party:gtest_main",
    ],
)
