load("//third_party:upb.bzl", "upb_proto_library")

upb_proto_library(
    name = "protos",
    srcs = glob(
        ["*.proto"],
        exclude = ["partial.proto"],
    ),
    visibility = ["//core/formats:__pkg__"],
)

upb_proto_library(
    name = "partial",
    srcs = ["partial.proto"],
    visibility = ["//core/formats:__pkg__"],
)
