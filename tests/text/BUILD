load("//tools:cc.bzl", "yolk_binary", "yolk_library", "yolk_test")
load("//tools:python.bzl", "yolk_python_test")

package(default_testonly = True)

yolk_library(
    name = "random_procedure",
    srcs = ["random_procedure.cc"],
    hdrs = ["random_procedure.h"],
    deps = [
        "//ir/control:procedure",
        "//ir/control:validate",
    ],
)

yolk_library(
    name = "sized_programs",
    srcs = ["sized_programs.cc"],
    hdrs = ["sized_programs.h"],
    deps = [
        ":random_procedure",
        "//frontend",
    ],
)

yolk_binary(
    name = "print_calls",
    srcs = ["print_calls.cc"],
    deps = [
        ":random_procedure",
        ":sized_programs",
        "//ir/control:interpreter",
        "//ir/control/text",
    ],
)

yolk_python_test(
    name = "numpy_test",
    src = "numpy_test.py",
    data = [":print_calls"],
)

yolk_test(
    name = "toy_test",
    srcs = ["toy_test.cc"],
    deps = [
        ":random_procedure",
        ":sized_programs",
        "//frontend",
        "//ir/control:interpreter",
        "//ir/control/text",
    ],
)
