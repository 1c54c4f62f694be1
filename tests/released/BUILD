load("//tools:cc.bzl", "yolk_binary")
load("//tools:python.bzl", "yolk_python_test")

# The files in first/ were written against the first release. Never edit them.

yolk_binary(
    name = "extending",
    srcs = ["first/extending.cc"],
    deps = [
        "//frontend",
        "//ir",
        "//ir:printer",
        "//optimizer",
        "//rules",
        "//rules:check",
    ],
)

yolk_binary(
    name = "simplify",
    srcs = ["first/simplify.cc"],
    deps = [
        "//egraph",
        "//egraph:extract",
    ],
)

yolk_binary(
    name = "call_driver",
    srcs = [
        "first/call_driver.cc",
        "first/lora_check.h",
    ],
    deps = ["//driver"],
)

yolk_python_test(
    name = "released_test",
    src = "released_test.py",
    data = glob(["first/*"]) + [
        ":call_driver",
        ":extending",
        ":simplify",
        "//:yolk",
        "//capi:libyolk.so",
        "//capi:yolk.h",
        "//python",
        "//tests/driver:command.py",
    ],
    tags = ["no-sanitizer"],  # Its C and Python callers are not instrumented.
)
