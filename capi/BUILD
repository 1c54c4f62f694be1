load("//tools:cc.bzl", "yolk_binary", "yolk_library")

package(default_visibility = ["//visibility:public"])

exports_files(["yolk.h"])

yolk_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    visibility = ["//python:__pkg__"],
    deps = [
        "//backend/plan:target",
        "//driver",
        "//support:diagnostic",
        "//support:file",
    ],
)

yolk_library(
    name = "capi",
    srcs = ["yolk.cc"],
    hdrs = ["yolk.h"],
    deps = [
        ":options",
        "//driver",
        "//frontend",
        "//ir",
        "//optimizer",
        "//support:diagnostic",
        "//support:file",
    ],
    alwayslink = True,
)

yolk_binary(
    name = "libyolk.so",
    linkopts = [
        "-Wl,-soname,libyolk.so.0",
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,-z,nodelete",  # Its threads outlive a dlclose.
    ],
    linkshared = True,
    deps = [
        "exports.lds",
        ":capi",
    ],
)
