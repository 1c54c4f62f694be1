exports_files(["fit_logistic.py"])

filegroup(
    name = "examples",
    srcs = glob([
        "*.py",
        "*.toy",
    ]),
    visibility = ["//tests:__subpackages__"],
)

# buildifier: disable=native-sh-binary
sh_binary(
    name = "numpy_function",
    srcs = ["numpy_function.py"],
    data = ["//python"],
    env = {
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": "python",
    },
)
