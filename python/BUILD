load("@rules_python//python:defs.bzl", "py_library")
load("//tools:cc.bzl", "yolk_binary")

yolk_binary(
    name = "yolk/_native.abi3.so",
    srcs = glob(["native/**"]),
    linkopts = ["-Wl,--version-script,$(location exports.lds)"],
    linkshared = True,
    deps = [
        "exports.lds",
        "//cli:command_line",
        "//driver",
        "//driver:ahead_of_time",
        "//driver:executable",
        "//driver:option_table",
        "//driver:summary",
        "//frontend",
        "//ir",
        "//ir:interpreter",
        "//ir:printer",
        "//ir/control:adjoint",
        "//ir/control:builder",
        "//ir/control:checked_sizes",
        "//ir/control:interpreter",
        "//ir/control:procedure",
        "//ir/control:serialize",
        "//ir/control/text",
        "//ir/numpy",
        "//optimizer",
        "//support:diagnostic",
        "//support:memory",
        "//support:version",
        "//third_party:absl",
    ],
)

py_library(
    name = "python",
    srcs = glob(["yolk/**/*.py"]),
    data = [":yolk/_native.abi3.so"],
    imports = ["."],
    visibility = ["//visibility:public"],
)
