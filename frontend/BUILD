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
        "body_resolver.cc",
        "body_resolver.h",
        "builtins.cc",
        "declaration_parser.cc",
        "declaration_parser.h",
        "elements.cc",
        "elements.h",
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
        "scopes.cc",
        "scopes.h",
        "statement_parser.cc",
        "statement_parser.h",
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
        "linear_form.cc",
        "linear_form.h",
        "machine.cc",
        "machine.h",
        "machine_blocks.cc",
        "machine_expressions.cc",
        "machine_loops.cc",
        "paths.cc",
        "paths.h",
        "phis.cc",
        "phis.h",
        "sizes.cc",
        "sizes.h",
        "subscripts.cc",
        "subscripts.h",
        "values.cc",
        "values.h",
    ],
    hdrs = [
        "frontend.h",
        "inliner.h",
    ],
    deps = [
        ":syntax",
        "//ir/control:adjoint",
        "//ir/control:builder",
        "//ir/control:checked_sizes",
    ],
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
