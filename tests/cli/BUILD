load("//tools:python.bzl", "yolk_python_test")

exports_files(["terminal.py"])

[yolk_python_test(
    name = test[:-len(".py")],
    src = test,
    data = [
        "terminal.py",
        "//:yolk",
        "//tests/driver:command.py",
    ],
) for test in glob(["*_test.py"])]
