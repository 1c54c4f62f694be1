load("//tools:cc.bzl", "yolk_library")

yolk_library(
    name = "cli",
    srcs = ["main.cc"],
    visibility = ["//:__pkg__"],
    deps = [":command_line"],
)

yolk_library(
    name = "command_line",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "command_line.h",
            "main.cc",
        ],
    ),
    hdrs = ["command_line.h"],
    visibility = ["//python:__pkg__"],
    deps = [
        "//backend/codegen",
        "//backend/plan",
        "//driver",
        "//driver:ahead_of_time",
        "//driver:arrays",
        "//driver:executable",
        "//driver:option_table",
        "//driver:planning",
        "//driver:solver_check",
        "//frontend",
        "//frontend:dump",
        "//frontend:session",
        "//ir:printer",
        "//ir/spelling",
        "//optimizer",
        "//optimizer:internal",
        "//rules",
        "//rules:check",
        "//support:file",
        "//support:memory",
        "//support:version",
        "//third_party:edit",
    ],
)
