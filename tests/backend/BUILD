load("//tools:cc.bzl", "yolk_library", "yolk_test")

yolk_library(
    name = "harness",
    testonly = True,
    srcs = [
        "harness.cc",
        "random_procedure.cc",
        "random_program.cc",
    ],
    hdrs = [
        "guarded_buffer.h",
        "harness.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//backend/codegen",
        "//backend/plan",
        "//backend/plan:flow",
        "//ir/control:interpreter",
        "//support:memory",
    ],
)

yolk_test(
    name = "backend_test",
    srcs = [
        "arrays_test.cc",
        "codegen_test.cc",
        "functions_test.cc",
        "in_place_test.cc",
        "matrices_test.cc",
        "plan_test.cc",
        "routines_test.cc",
    ],
    deps = [
        ":harness",
        "//backend/codegen",
        "//backend/plan",
        "//frontend",
        "//ir:interpreter",
    ],
)

yolk_test(
    name = "any_size_test",
    srcs = ["any_size_test.cc"],
    deps = [
        ":harness",
        "//backend/plan:flow",
        "//frontend",
    ],
)

yolk_test(
    name = "flexible_test",
    srcs = ["flexible_test.cc"],
    deps = [
        ":harness",
        "//backend/plan:flow",
        "//ir/control:validate",
        "//support:interruptible_scope",
    ],
)

yolk_test(
    name = "procedure_test",
    srcs = ["procedure_test.cc"],
    deps = [
        ":harness",
        "//backend/codegen",
        "//backend/plan:flow",
        "//frontend",
        "//ir/control:validate",
    ],
)
