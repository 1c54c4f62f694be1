load("//tools:cc.bzl", "yolk_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//cli:__pkg__",
    "//tests:__subpackages__",
])

yolk_library(
    name = "driver",
    srcs = [
        "cache_key.cc",
        "checked.cc",
        "checked.h",
        "compile.cc",
        "interpreted.cc",
        "interpreted.h",
        "tuning.cc",
    ],
    hdrs = [
        "cache_key.h",
        "compile.h",
        "tuning.h",
    ],
    linkopts = ["-Wl,--build-id"],  # The cache's key has it.
    visibility = ["//visibility:public"],
    deps = [
        ":cache",
        ":executable",
        ":planning",
        "//backend/codegen",
        "//backend/plan",
        "//backend/runtime",
        "//frontend",
        "//ir",
        "//ir:interpreter",
        "//ir/control:interpreter",
        "//ir/control:serialize",
        "//optimizer",
        "//optimizer:internal",
        "//support:memory",
    ],
)

yolk_library(
    name = "planning",
    srcs = ["planning.cc"],
    hdrs = ["planning.h"],
    deps = [
        "//backend/plan:flow",
        "//optimizer:internal",
    ],
)

yolk_library(
    name = "summary",
    srcs = [
        "profile.cc",
        "run_counts.cc",
        "summary.cc",
        "typical_integers.cc",
        "typical_integers.h",
    ],
    hdrs = [
        "profile.h",
        "run_counts.h",
        "summary.h",
    ],
    visibility = [
        "//python:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":planning",
        "//backend/plan",
        "//backend/plan:flow",
        "//optimizer",
    ],
)

yolk_library(
    name = "option_table",
    srcs = ["option_table.cc"],
    hdrs = ["option_table.h"],
    visibility = [
        "//capi:__pkg__",
        "//cli:__pkg__",
        "//python:__pkg__",
    ],
    deps = [
        ":driver",
        "//backend/plan:target",
        "//support:diagnostic",
        "//support:file",
    ],
)

yolk_library(
    name = "solver_check",
    srcs = ["solver_check.cc"],
    hdrs = ["solver_check.h"],
    deps = [
        "//frontend",
        "//ir:printer",
        "//optimizer:internal",
        "//rules",
        "//rules:check",
    ],
)

yolk_library(
    name = "ahead_of_time",
    srcs = [
        "ahead_of_time.cc",
        "c_compiler.cc",
        "c_compiler.h",
        "c_interface.cc",
        "c_interface.h",
        "c_runner.cc",
        "c_runner.h",
        "foreign_calls.cc",
    ],
    hdrs = [
        "ahead_of_time.h",
        "c_details.h",
        "foreign_calls.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//cli:__pkg__",
        "//python:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":executable",
        ":planning",
        "//backend/codegen",
        "//backend/plan",
        "//backend/runtime:embedded",
        "//optimizer",
        "//optimizer:internal",
        "//support:diagnostic",
        "//support:file",
        "//support:memory",
    ],
)

yolk_library(
    name = "arrays",
    srcs = [
        "array_file.cc",
        "inputs.cc",
    ],
    hdrs = [
        "array_file.h",
        "inputs.h",
    ],
    deps = [
        ":executable",
        ":numpy_formats",
        "//frontend",
    ],
)

yolk_library(
    name = "numpy_formats",
    srcs = [
        "npy.cc",
        "npy_header.cc",
        "npy_header.h",
        "npz.cc",
    ],
    hdrs = [
        "npy.h",
        "npz.h",
    ],
    deps = [
        "//ir",
        "//support:diagnostic",
        "//support:file",
        "//support:memory",
        "//third_party:zip",
    ],
)

yolk_library(
    name = "executable",
    srcs = [
        "buffers.cc",
        "executable.cc",
        "signature.cc",
        "timing.cc",
    ],
    hdrs = [
        "buffers.h",
        "executable.h",
        "signature.h",
        "timing.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//capi:__pkg__",
        "//cli:__pkg__",
        "//python:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//ir",
        "//ir/control:procedure",
        "//support:diagnostic",
        "//support:memory",
    ],
)

yolk_library(
    name = "cache",
    srcs = [
        "cache_entry.cc",
        "disk_cache.cc",
    ],
    hdrs = [
        "cache_entry.h",
        "disk_cache.h",
        "memory_cache.h",
    ],
    deps = [
        ":executable",
        "//backend/plan",
        "//optimizer:internal",
        "//support:file",
        "//third_party:xxhash",
    ],
)
