load("//tools:cc.bzl", "yolk_test")
load("//tools:python.bzl", "yolk_python_test")

yolk_test(
    name = "driver_test",
    srcs = glob(
        ["*_test.cc"],
        exclude = ["control_test.cc"],
    ),
    deps = [
        "//capi",
        "//driver",
        "//driver:cache",
        "//tests/support:scratch",
    ],
)

yolk_test(
    name = "control_test",
    srcs = ["control_test.cc"],
    deps = [
        "//capi",
        "//driver",
        "//driver:planning",
    ],
)

[yolk_python_test(
    name = test[:-len(".py")],
    src = test,
    data = [
        "command.py",
        "//:yolk",
    ],
) for test in glob(["*_test.py"])]

exports_files(["command.py"])
