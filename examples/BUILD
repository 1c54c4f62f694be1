exports_files(["fit_logistic.py"])

filegroup(
    name = "examples",
    srcs = glob(["*.toy"]),
    visibility = ["//tests:__subpackages__"],
)
