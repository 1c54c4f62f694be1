# Bazel downloads a coverage tool for any test unless .bazelrc names another.
filegroup(
    name = "no_coverage_report",
    srcs = ["BUILD"],
    visibility = ["//visibility:public"],
)
