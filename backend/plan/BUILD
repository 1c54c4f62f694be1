load("//tools:cc.bzl", "yolk_library")

package(default_visibility = [
    "//backend:__subpackages__",
    "//bench:__subpackages__",
    "//capi:__pkg__",
    "//cli:__pkg__",
    "//driver:__pkg__",
    "//examples:__subpackages__",
    "//optimizer:__pkg__",
    "//tests:__subpackages__",
])

yolk_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    deps = [
        "//support:base",
        "//support:control_group",
    ],
)

yolk_library(
    name = "plan",
    srcs = glob(
        [
            "**/*.cc",
            "*/*.h",
        ],
        exclude = [
            "flow/*",
            "target.cc",
        ],
    ),
    hdrs = [
        "cost/cost.h",
        "kernel.h",
        "lower/output_binding.h",
        "lower/overlap.h",
        "plan.h",
        "planner.h",
        "printer.h",
        "schedule/in_place.h",
    ],
    deps = [
        ":target",
        "//backend/runtime:program",
        "//ir",
        "//ir:interpreter",
    ],
)

yolk_library(
    name = "flow",
    srcs = glob(["flow/*"]),
    hdrs = [
        "flow/leaf.h",
        "flow/planner.h",
        "flow/printer.h",
        "flow/procedure.h",
        "flow/work.h",
    ],
    deps = [
        ":plan",
        "//backend/runtime",
        "//ir/control:procedure",
    ],
)
