load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:cc.bzl", "WHEEL_DEFINES", "yolk_library")

package(default_visibility = ["//backend:__subpackages__"])

# In the order in which they make one file.
# buildifier: leave-alone
RUNTIME_FILES = [
    "program.h",
    "runtime.h",
    "verdict.h",
    "pivots.h",
    "internal.h",
    "lapack.h",
    "fourier.h",
    "arenas.c",
    "heaps.c",
    "threads.c",
    "blas.c",
    "dnnl.c",
    "lapack.c",
    "factorize.c",
    "matrices.c",
    "fourier_plans.c",
    "fourier_lanes.c",
    "fourier.c",
    "routines.c",
    "verdict.c",
    "runtime.c",
]

cc_library(
    name = "program",
    hdrs = ["program.h"],
    deps = ["//ir:routine_kind"],
)

cc_library(
    name = "runtime",
    srcs = RUNTIME_FILES[4:],
    hdrs = RUNTIME_FILES[:4],
    copts = [
        "-std=gnu11",
        "-D_GNU_SOURCE",
        "-Wall",
    ],
    linkopts = [
        "-ldl",
        "-lm",
        "-pthread",
    ],
    linkstatic = True,
    local_defines = WHEEL_DEFINES,
    visibility = [
        "//backend:__subpackages__",
        "//driver:__pkg__",
        "//optimizer:__pkg__",
    ],
    deps = [":program"],
)

genrule(
    name = "runtime_text",
    srcs = ["//ir:routine_kind.h"] + RUNTIME_FILES,
    outs = ["runtime_text.inc"],
    cmd = """{ echo 'R"text('; grep -hv '^#include "' $(SRCS); echo ')text"'; } > $@""",
)

yolk_library(
    name = "embedded",
    srcs = [
        "embedded.cc",
        "runtime_text.inc",
    ],
    hdrs = ["embedded.h"],
    visibility = [
        "//driver:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//support:base"],
)
