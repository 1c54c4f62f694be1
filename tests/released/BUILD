load("//tools:cc.bzl", "yolk_test")
load("//tools:python.bzl", "yolk_python_test")

# The names that a release's manual and examples showed must keep working. Add
# to these tests with each release, and take from them only with an upgrade step
# in CHANGELOG.md.

yolk_test(
    name = "cpp_names_test",
    srcs = ["cpp_names_test.cc"],
    deps = [
        "//driver",
        "//egraph",
        "//egraph:exact",
        "//egraph:extract",
        "//egraph:serialize",
        "//frontend",
        "//ir",
        "//ir:printer",
        "//optimizer",
        "//rules",
        "//rules:check",
    ],
)

yolk_python_test(
    name = "names_test",
    src = "names_test.py",
    data = [
        "//:yolk",
        "//capi:libyolk.so",
        "//python",
        "//tests/driver:command.py",
    ],
    tags = ["no-sanitizer"],  # Python is not instrumented.
)
