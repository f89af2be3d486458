load("//third_party:upb.bzl", "upb_proto_library")

upb_proto_library(
    name = "protos",
    srcs = glob(["*.proto"]),
    visibility = ["//core/formats:__pkg__"],
)
