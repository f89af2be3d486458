# Black-box tests of the plug-in interfaces. With --config=reference, `interface_test` and
# `example_test` run on TensorFlow, to prove themselves.

load("//examples/plugins:plugin.bzl", "plugin")

package(default_testonly = True)

# Optimizing the tests themselves would triple their time to compile.
UNOPTIMIZED = ["-O0"]

DATA = [
    "//examples:shapes_model_files",
    "//examples/plugins",
]

cc_library(
    name = "support",
    srcs = ["support.cc"],
    hdrs = ["support.h"],
    copts = UNOPTIMIZED,
    visibility = ["//mpi:__pkg__"],
    deps = ["//c/tests:functions"],
)

[cc_test(
    name = name,
    srcs = srcs,
    copts = UNOPTIMIZED,
    data = DATA,
    deps = [":support"],
) for name, srcs in {
    "example_test": ["example_test.cc"],
    "extension_test": ["extension_test.cc"],
    "interface_test": [
        "definition_test.cc",
        "file_test.cc",
        "kernel_test.cc",
        "variable_test.cc",
    ],
}.items()]

plugin(
    name = "librelay.so",
    srcs = [
        "relay.c",
        "relay.h",
    ],
)

cc_test(
    name = "loading_test",
    srcs = [
        "loading_test.cc",
        "relay.h",
    ],
    copts = UNOPTIMIZED,
    data = DATA + [":librelay.so"],
    linkopts = ["-Wl,--export-dynamic-symbol=relay_hooks"],
    deps = [":support"],
)

cc_test(
    name = "local_host_test",
    srcs = ["local_host_test.c"],
    data = DATA + ["//c:libtensorflow.so.2"],
    deps = ["//c:headers"],
)

cc_test(
    name = "layout_test",
    srcs = ["layout_test.c"],
    deps = ["//c:headers"],
)
