# The runnel command. It sees nothing of the library but its public headers.

package(default_visibility = [":__subpackages__"])

FILE_FORMATS = [
    "array",
    "example",
    "files",
    "json",
    "json_array",
    "json_reader",
    "npy",
    "npz",
    "text",
]

cc_library(
    name = "file_formats",
    srcs = [name + ".cc" for name in FILE_FORMATS],
    hdrs = [name + ".h" for name in FILE_FORMATS],
    deps = [
        "//c:headers",
        "//third_party:zlib",
        "@json",
    ],
)

# It names the library as a plain file, which keeps Bazel's folders out of its run path.
cc_binary(
    name = "runnel",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [name + ".*" for name in FILE_FORMATS],
    ),
    additional_linker_inputs = ["//c:libtensorflow.so.2"],
    data = ["//c:libtensorflow.so.2"],
    env = {"LD_LIBRARY_PATH": "c"},
    linkopts = [
        "$(location //c:libtensorflow.so.2)",
        "-Wl,-rpath,$$ORIGIN/../lib",
        "-Wl,--strip-debug",
        "-ldl",
    ],
    deps = [":file_formats"],
)
