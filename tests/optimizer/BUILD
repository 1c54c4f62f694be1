load("//tools:cc.bzl", "yolk_test")

yolk_test(
    name = "optimizer_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//backend/plan",
        "//driver:solver_check",
        "//frontend",
        "//ir:interpreter",
        "//ir:printer",
        "//ir/control:interpreter",
        "//ir/control/text",
        "//optimizer:internal",
        "//rules",
        "//rules:check",
    ],
)
