load("//tools:cc.bzl", "yolk_library")

package(default_visibility = [
    "//bench:__subpackages__",
    "//capi:__pkg__",
    "//cli:__pkg__",
    "//driver:__pkg__",
    "//examples:__subpackages__",
    "//python:__subpackages__",
    "//tests:__subpackages__",
])

yolk_library(
    name = "syntax",
    srcs = [
        "arguments.cc",
        "builtins.cc",
        "expression_parser.cc",
        "expression_parser.h",
        "globals.cc",
        "globals.h",
        "lexer.cc",
        "linalg_builtins.cc",
        "linalg_builtins.h",
        "literal_parser.cc",
        "literal_parser.h",
        "parser.cc",
        "resolver.cc",
        "tensor_builder.cc",
        "token_cursor.cc",
        "token_cursor.h",
    ],
    hdrs = [
        "arguments.h",
        "ast.h",
        "builtins.h",
        "lexer.h",
        "limits.h",
        "parser.h",
        "resolver.h",
        "tensor_builder.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//ir",
        "//ir/numpy",
        "//ir/spelling",
        "//support:diagnostic",
    ],
)

yolk_library(
    name = "frontend",
    srcs = [
        "frontend.cc",
        "inliner.cc",
        "subscripts.cc",
        "subscripts.h",
    ],
    hdrs = [
        "frontend.h",
        "inliner.h",
    ],
    deps = [":syntax"],
)

yolk_library(
    name = "dump",
    srcs = [
        "dump_ast.cc",
        "dump_mlir.cc",
        "index_pattern.h",
        "mlir_writer.cc",
        "mlir_writer.h",
    ],
    hdrs = ["dump.h"],
    deps = [":frontend"],
)

yolk_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    deps = [":frontend"],
)
