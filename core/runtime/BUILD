package(default_visibility = [
    "//c:__subpackages__",
    "//core/eager:__pkg__",
])

cc_library(
    name = "executable",
    srcs = [
        "executable.cc",
        "executor.cc",
        "prepared_values.cc",
        "program_runner.cc",
        "prologue.cc",
        "replayer.cc",
        "unboxed_loop.cc",
    ],
    hdrs = [
        "executable.h",
        "executor.h",
        "free_list.h",
        "prepared_values.h",
        "program_runner.h",
        "prologue.h",
        "replayer.h",
        "unboxed_loop.h",
    ],
    implementation_deps = [
        "//core/base/os",
        "//core/base/os:spill_file",
        "//core/op:packed_value",
        "//core/op:waiting",
    ],
    deps = ["//core/compiler"],
)

cc_library(
    name = "callables",
    srcs = ["callables.cc"],
    hdrs = ["callables.h"],
    implementation_deps = [
        ":executable",
        "//core/base/os:stack",
        "//core/graph:reached_ops",
        "//core/op:function_call",
    ],
    deps = ["//core/device"],
)

cc_library(
    name = "file_access",
    srcs = ["file_access.cc"],
    hdrs = ["file_access.h"],
    implementation_deps = ["//core/op:function_call"],
    deps = [
        "//core/graph",
        "//core/op:kept_file_access",
    ],
)

cc_library(
    name = "session",
    srcs = [
        "compiled_request.cc",
        "compiled_request.h",
        "partial_run.cc",
        "partial_run.h",
        "partial_stage.cc",
        "partial_stage.h",
        "session.cc",
        "session_life.cc",
        "session_life.h",
    ],
    hdrs = ["session.h"],
    implementation_deps = [
        ":callables",
        "//core/base/os",
        "//core/graph:reached_ops",
        "//core/op:spilled_tensors",
    ],
    visibility = [
        "//c:__subpackages__",
        "//core/model:__pkg__",
        "//kernels:__subpackages__",  # For tests of rewrites.
    ],
    deps = [
        ":executable",
        ":file_access",
        ":stored_config",
    ],
)

cc_library(
    name = "saved_model",
    srcs = [
        "saved_model.cc",
        "unrestored_variables.cc",
        "unrestored_variables.h",
    ],
    hdrs = ["saved_model.h"],
    deps = [
        ":session",
        "//core/formats",
        "//core/graph:import",
        "//core/graph:names",
        "//core/graph:shape_refiner",
    ],
)

cc_test(
    name = "saved_model_test",
    srcs = ["saved_model_test.cc"],
    deps = [
        ":saved_model",
        "//core/formats:testing",
        "//kernels/control:for_tests",
        "//kernels/io:for_tests",
        "//kernels/state:for_tests",
    ],
)

cc_test(
    name = "callables_test",
    size = "small",
    srcs = ["callables_test.cc"],
    deps = [
        ":session",
        "//core/formats:testing",
        "//core/graph:import",
        "//core/op:function_call",
        "//kernels/array:for_tests",
        "//kernels/control:for_tests",
        "//kernels/math:for_tests",
        "//kernels/state:for_tests",
    ],
)

cc_test(
    name = "optimizer_test",
    srcs = ["optimizer_test.cc"],
    deps = [
        ":session",
        "//core/graph/autodiff",
        "//kernels",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "free_list_test",
    size = "small",
    srcs = ["free_list_test.cc"],
    deps = [
        ":executable",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "unboxed_loop_test",
    size = "small",
    srcs = ["unboxed_loop_test.cc"],
    deps = [
        ":executable",
        "//kernels/math:for_tests",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "stored_config",
    hdrs = ["stored_config.h"],
    visibility = ["//visibility:public"],
    deps = ["//core/op"],
)
