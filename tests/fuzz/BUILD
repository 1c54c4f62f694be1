# libFuzzer targets, which tools/fuzz builds and runs. Any other build only
# compiles them.

load("//tools:cc.bzl", "yolk_binary", "yolk_library")

DEPS = {
    "array_fuzzer": ["//driver:numpy_formats"],
    "cache_fuzzer": ["//driver:cache"],
    "einsum_fuzzer": ["//ir/numpy"],
    "json_fuzzer": ["//egraph:json_reader"],
    "program_fuzzer": [
        "//frontend",
        "//ir/control:serialize",
        "//ir/control/text",
    ],
    "rules_fuzzer": [
        "//frontend",
        "//optimizer",
        "//rules",
    ],
    "toy_fuzzer": [
        "//frontend",
        "//frontend:dump",
        "//frontend:session",
        "//ir:interpreter",
        "//ir:printer",
        "//ir/control:validate",
        "//ir/control/text",
    ],
}

FUZZERS = [file[:-len(".cc")] for file in glob(["*_fuzzer.cc"])]

[yolk_library(
    name = name + "_library",
    srcs = [
        name + ".cc",
        "small.h",
    ],
    deps = DEPS[name] + ["//ir/control:interpreter"],
    alwayslink = True,
) for name in FUZZERS]

[yolk_binary(
    name = name,
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [name + "_library"],
) for name in FUZZERS]
