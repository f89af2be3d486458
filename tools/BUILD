# Generators that read the registry.

cc_binary(
    name = "ops_page",
    srcs = ["ops_page.cc"],
    deps = [
        "//core/op",
        "//kernels",
    ],
)

sh_test(
    name = "ops_page_test",
    srcs = ["ops_page_test.sh"],
    data = [
        ":ops_page",
        "//:docs/ops.md",
    ],
)
