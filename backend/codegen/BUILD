load("//tools:cc.bzl", "LLVM_COPTS", "yolk_library")

yolk_library(
    name = "codegen",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["codegen.h"],
    ),
    hdrs = ["codegen.h"],
    copts = LLVM_COPTS,
    visibility = [
        "//bench:__subpackages__",
        "//cli:__pkg__",
        "//driver:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//backend/plan",
        "//backend/plan:flow",
        "//backend/runtime",
        "//ir/control:windows",
        "//support:interruptible_scope",
        "//support:memory",
        "//third_party:llvm",
    ],
)
