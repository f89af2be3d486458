# Programs that use the library as its users do.

cc_binary(
    name = "classify",
    srcs = ["classify.c"],
    args = ["examples/shapes_model"],
    data = glob(["shapes_model/**"]),
    deps = ["//c:library_under_test"],
)

sh_test(
    name = "classify_test",
    srcs = ["classify_test.sh"],
    data = [":classify"],
)
