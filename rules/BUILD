load("//tools:cc.bzl", "yolk_library")

package(default_visibility = [
    "//cli:__pkg__",
    "//driver:__pkg__",
    "//optimizer:__pkg__",
    "//tests:__subpackages__",
])

# In this order, since the greedy optimizer normalizes with the first that fits.
RULE_FILES = [
    "builtin/arithmetic.rules",
    "builtin/layout.rules",
    "builtin/elementwise.rules",
    "builtin/linear.rules",
    "builtin/slices.rules",
    "builtin/pieces.rules",
]

genrule(
    name = "embed_rule_files",
    srcs = RULE_FILES,
    outs = ["builtin/rules.inc"],
    cmd = "(echo 'R\"rules('; cat $(SRCS); echo ')rules\"') >$@",
)

yolk_library(
    name = "rules",
    srcs = glob([
        "*.cc",
        "builtin/*.cc",
        "builtin/*.h",
        "language/*.cc",
    ]) + ["builtin/rules.inc"],
    hdrs = glob(
        [
            "*.h",
            "language/*.h",
        ],
        exclude = ["check.h"],
    ) + [
        "builtin/einsum.h",
        "builtin/narrowing.h",
        "builtin/refinement.h",
        "builtin/windows.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//egraph",
        "//egraph:sexpr",
        "//ir",
        "//support:diagnostic",
    ],
)

yolk_library(
    name = "check",
    srcs = glob(
        ["check/*"],
        exclude = [
            "check/sizes.h",
            "check/verdict.h",
        ],
    ),
    hdrs = [
        "check.h",
        "check/sizes.h",
        "check/verdict.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":rules",
        "//ir:interpreter",
        "//ir:printer",
    ],
)
