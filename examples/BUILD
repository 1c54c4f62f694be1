load("//tools:python.bzl", "yolk_python_binary")

exports_files([
    "fit_equation.py",
    "fit_logistic.py",
])

filegroup(
    name = "examples",
    srcs = glob([
        "*.py",
        "*.toy",
    ]),
    visibility = ["//tests:__subpackages__"],
)

yolk_python_binary(
    name = "numpy_function",
    src = "numpy_function.py",
    data = ["//python"],
)

yolk_python_binary(
    name = "generate_text",
    src = "generate_text.py",
    data = ["//python"],
)
