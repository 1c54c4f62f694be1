load("//tools:python.bzl", "yolk_python_test")

exports_files(["blocks.py"])

yolk_python_test(
    name = "manual_test",
    src = "manual_test.py",
    data = [
        "blocks.py",
        "//:manual",
        "//:users_project",
        "//:yolk",
        "//bench:workloads",
        "//examples",
        "//examples/extending",
        "//tests/derivative:campaign",
        "//tests/differential",
        "//tests/differential/awkward:campaign",
        "//tests/differential/control",
        "//tests/driver:command.py",
    ],
)
