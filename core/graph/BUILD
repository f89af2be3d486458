package(default_visibility = ["//visibility:public"])

cc_library(
    name = "graph",
    srcs = [
        "function.cc",
        "function_body.cc",
        "graph.cc",
        "name_index.cc",
        "node_order.cc",
    ],
    hdrs = [
        "author.h",
        "control_flow.h",
        "function.h",
        "function_body.h",
        "graph.h",
        "name_index.h",
        "node_index.h",
        "node_order.h",
        "unbound_attrs.h",
    ],
    implementation_deps = [":list_allowance"],
    deps = ["//core/op"],
)

cc_library(
    name = "registered_gradient",
    srcs = ["registered_gradient.cc"],
    hdrs = ["registered_gradient.h"],
    deps = [":graph"],
)

cc_library(
    name = "list_allowance",
    hdrs = ["list_allowance.h"],
    deps = ["//core/base"],
)

cc_library(
    name = "reached_ops",
    srcs = ["reached_ops.cc"],
    hdrs = ["reached_ops.h"],
    deps = [":graph"],
)

cc_library(
    name = "names",
    srcs = ["node_names.cc"],
    hdrs = ["node_names.h"],
    deps = [":graph"],
)

cc_library(
    name = "shape_values",
    srcs = [
        "dim.cc",
        "shape_values.cc",
    ],
    hdrs = [
        "dim.h",
        "shape_values.h",
    ],
    implementation_deps = ["//core/op:early_evaluation"],
    deps = ["//core/op"],
)

cc_library(
    name = "shape_refiner",
    srcs = [
        "constant_evaluator.cc",
        "shape_refiner.cc",
    ],
    hdrs = [
        "constant_evaluator.h",
        "shape_refiner.h",
        "transaction.h",
    ],
    implementation_deps = [
        ":list_allowance",
        ":shape_values",
        "//core/op:early_evaluation",
    ],
    deps = [
        ":graph",
        ":names",
    ],
)

cc_library(
    name = "import",
    srcs = [
        "export.cc",
        "import.cc",
    ],
    hdrs = [
        "export.h",
        "import.h",
    ],
    implementation_deps = [":list_allowance"],
    deps = [
        ":graph",
        ":names",
        ":shape_refiner",
    ],
)

cc_library(
    name = "graph_to_function",
    srcs = ["graph_to_function.cc"],
    hdrs = ["graph_to_function.h"],
    deps = [
        ":graph",
        ":names",
    ],
)

cc_library(
    name = "while_loop",
    srcs = ["while_loop.cc"],
    hdrs = ["while_loop.h"],
    deps = [
        ":graph",
        ":import",
        ":names",
        ":shape_refiner",
    ],
)

# The rest of this folder is tested through the C API, in //c/tests.
cc_test(
    name = "while_loop_test",
    srcs = ["while_loop_test.cc"],
    deps = [
        ":import",
        ":shape_refiner",
        ":while_loop",
        "//kernels/control:for_tests",
        "//kernels/math:for_tests",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "name_index_test",
    srcs = ["name_index_test.cc"],
    deps = [
        ":graph",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "dim_test",
    size = "small",
    srcs = ["dim_test.cc"],
    deps = [
        ":shape_values",
        "//third_party:gtest_main",
    ],
)
