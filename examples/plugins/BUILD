# A small plug-in of each kind, in plain C. docs/plugins.md explains them.

load(":plugin.bzl", "plugin")

package(default_visibility = ["//visibility:public"])

NAMES = [
    "cube_op",
    "example_device",
    "memory_file_system",
    "mish_op",
    "strip_checks_optimizer",
]

[plugin(
    name = "lib%s.so" % name,
    srcs = [name + ".c"],
) for name in NAMES]

filegroup(
    name = "plugins",
    srcs = ["lib%s.so" % name for name in NAMES],
    data = ["//c:libtensorflow_framework.so.2"],
)
