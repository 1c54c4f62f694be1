load("//tools:cc.bzl", "yolk_binary", "yolk_library")

package(default_visibility = ["//visibility:public"])

exports_files(["yolk.h"])

yolk_library(
    name = "capi",
    srcs = ["yolk.cc"],
    hdrs = ["yolk.h"],
    deps = [
        "//driver",
        "//driver:executable",
        "//driver:option_table",
        "//frontend",
        "//ir",
        "//optimizer",
        "//support:diagnostic",
        "//support:version",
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
