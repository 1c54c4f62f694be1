load("//tools:cc.bzl", "yolk_binary")
load("//tools:python.bzl", "yolk_python_binary")

yolk_binary(
    name = "saturate",
    srcs = ["saturate.cc"] + glob(["egglog/*"]),
    visibility = ["//tests/egraph:__pkg__"],
    deps = [
        "//egraph",
        "//egraph:extract",
        "//egraph:sexpr",
        "//support:file",
    ],
)

yolk_binary(
    name = "egraph_benchmark",
    srcs = ["egraph_benchmark.cc"],
    deps = [
        "//egraph",
        "//egraph:exact",
        "//egraph:extract",
        "//third_party:benchmark",
    ],
)

yolk_binary(
    name = "extract",
    srcs = ["extract.cc"],
    visibility = ["//tests/egraph:__pkg__"],
    deps = [
        "//egraph:exact",
        "//egraph:extract",
        "//egraph:json_reader",
        "//egraph:serialize",
        "//support:file",
    ],
)

yolk_binary(
    name = "optimizers",
    srcs = ["optimizers.cc"],
    data = glob(["workloads/*/*.toy"]),
    deps = [
        "//driver",
        "//driver:arrays",
        "//frontend",
        "//support:file",
        "//third_party:benchmark",
    ],
)

yolk_binary(
    name = "guards",
    srcs = ["guards.cc"],
    data = glob(["workloads/*/*.toy"]),
    deps = [
        "//driver",
        "//driver:arrays",
        "//frontend",
        "//support:file",
    ],
)

filegroup(
    name = "workloads",
    srcs = glob(["workloads/*/*.toy"]),
    visibility = ["//tests:__subpackages__"],
)

yolk_python_binary(
    name = "jit_costs",
    src = "jit_costs.py",
    data = ["//python"],
)

yolk_python_binary(
    name = "every_function",
    src = "every_function.py",
    data = [
        "//python",
        "//tests/python:sweep_calls.py",
    ],
)
