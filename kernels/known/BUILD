# TensorFlow's ops that are known by signature only: graphs may hold them, but they cannot run.

load("//kernels:family.bzl", "kernel_family")

genrule(
    name = "signatures_literal",
    srcs = ["signatures.txt"],
    outs = ["signatures.inc"],
    cmd = """(echo 'R"signatures(#'; cat $<; echo ')signatures"') > $@""",
)

kernel_family(
    name = "known",
    textual_hdrs = ["signatures.inc"],
)

cc_test(
    name = "known_ops_test",
    srcs = ["known_ops_test.cc"],
    deps = [
        ":known",
        "//core/op",
        "//third_party:gtest_main",
    ],
)
