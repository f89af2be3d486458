load("//kernels:family.bzl", "kernel_family")

kernel_family(
    name = "lookup",
    deps = [
        "//kernels/list",
        "//kernels/list:variant_value",
        "//kernels/string:hash_functions",
        "//third_party:absl",
    ],
)

cc_test(
    name = "row_map_test",
    srcs = ["row_map_test.cc"],
    deps = [
        ":lookup",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "persistent_map_test",
    srcs = ["persistent_map_test.cc"],
    deps = [
        ":lookup",
        "//third_party:gtest_main",
    ],
)
