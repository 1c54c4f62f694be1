load("//tools:cc.bzl", "yolk_test")
load("//tools:python.bzl", "yolk_python_test")

exports_files(["results.h"])

yolk_test(
    name = "frontend_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//frontend",
        "//frontend:syntax",
        "//ir:interpreter",
        "//ir:printer",
        "//ir/control:interpreter",
    ],
)

yolk_python_test(
    name = "numpy_test",
    src = "numpy_test.py",
    data = [
        "//:yolk",
        "//tests/driver:command.py",
    ],
)
