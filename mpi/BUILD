# Collectives across processes, as a plug-in. docs/distributed.md explains it.

load("//examples/plugins:plugin.bzl", "plugin")

plugin(
    name = "libtensorflow_mpi.so",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["*_test.cc"],
    ),
    copts = ["-O3"],  # Vectorizes the reductions.
    exports = "exports.lds",
    deps = ["@mpi"],
)

JOB = [
    "loopback.sh",
    ":libtensorflow_mpi.so",
    "//examples/distributed:train",
    "@mpi//:mpiexec",
]

cc_binary(
    name = "collectives_test",
    testonly = True,
    srcs = ["collectives_test.cc"],
    copts = ["-O0"],
    deps = [
        "//c/eager/tests:fixture",
        "//c/plugins/tests:support",
    ],
)

sh_test(
    name = "mpi_test",
    srcs = ["mpi_test.sh"],
    data = JOB + [":collectives_test"],
    tags = ["uninstrumented"],  # MPICH is not built with the sanitizers.
)

sh_binary(
    name = "scaling",
    srcs = ["scaling.sh"],
    data = JOB,
)
