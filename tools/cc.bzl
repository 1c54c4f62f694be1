"""C++ rules with yolk's compiler options.

The options are set here and not in .bazelrc, which a workspace that depends on
yolk does not read.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",  # Designated initializers leave defaults out.
    "-ffp-contract=off",  # The interpreter and the folder round each operation.
]

# For the few files that include LLVM's headers.
LLVM_COPTS = ["-idirafter/usr/include/llvm-22", "-idirafter/usr/include/llvm-c-22"]

# For the files that load a library of which the wheel has a private copy.
WHEEL_DEFINES = select({
    "//third_party:wheel": ["YOLK_WHEEL"],
    "//conditions:default": [],
})

def yolk_library(name, copts = [], **kwargs):
    cc_library(name = name, copts = _COPTS + copts, linkstatic = True, **kwargs)

def yolk_binary(name, copts = [], **kwargs):
    cc_binary(name = name, copts = _COPTS + copts, **kwargs)

def yolk_test(name, copts = [], deps = [], size = "medium", **kwargs):
    """A GoogleTest binary. Its own code is not optimized, which halves its build."""
    cc_test(
        name = name,
        size = size,
        copts = _COPTS + ["-O0", "-U_FORTIFY_SOURCE"] + copts,
        linkstatic = True,
        deps = deps + ["//third_party:gtest"],
        **kwargs
    )
