load("//tools:python.bzl", "yolk_python_binary", "yolk_python_test")

[yolk_python_test(
    name = name,
    src = name + ".py",
    data = [
        "agreement.py",
        "calls.py",
        "control_programs.py",
        "control_writer.py",
        "history.py",
        "kernels.py",
        "library_test.py",
        "programs.py",
        "ragged_programs.py",
        "random_control.py",
        "random_functions.py",
        "random_histories.py",
        "scipy_test.py",
        "sweep.py",
        "sweep_calls.py",
        "//:manual",
        "//python",
    ],
    tags = ["no-sanitizer"],  # Python cannot load an instrumented extension.
) for name in [
    "complex_test",
    "control_test",
    "effects_test",
    "functions_test",
    "hot_loops_test",
    "kernels_test",
    "library_test",
    "linalg_test",
    "models_test",
    "numpy_1_test",
    "package_test",
    "process_test",
    "python_test",
    "ragged_test",
    "refusals_test",
    "scipy_test",
    "sizes_test",
    "source_test",
    "special_test",
    "stops_test",
]]

yolk_python_test(
    name = "manual_test",
    src = "manual_test.py",
    data = [
        "//:manual",
        "//capi:libyolk.so",
        "//capi:yolk.h",
        "//examples",
        "//python",
        "//tests/docs:blocks.py",
        "//tests/driver:command.py",
    ],
    tags = ["no-sanitizer"],
)

yolk_python_test(
    name = "derivatives_test",
    src = "derivatives_test.py",
    data = [
        "agreement.py",
        "random_gradients.py",
        "//:manual",
        "//examples:fit_equation.py",
        "//examples:fit_logistic.py",
        "//python",
        "//tests/driver:command.py",
    ],
    tags = ["no-sanitizer"],
)

yolk_python_test(
    name = "guest_test",
    src = "guest_test.py",
    data = [
        "//:pyproject.toml",
        "//python",
    ],
    tags = ["no-sanitizer"],
)

[yolk_python_test(
    name = name,
    src = name + ".py",
    data = [
        "agreement.py",
        "//python",
    ],
    tags = ["no-sanitizer"],
) for name in [
    "build_test",
    "new_syntax_test",
    "overview_test",
]]

yolk_python_test(
    name = "command_test",
    src = "command_test.py",
    data = [
        "//:yolk",
        "//python",
        "//tests/cli:terminal.py",
        "//tests/driver:command.py",
    ],
    tags = ["no-sanitizer"],
)

# Those that depend most on the version of Python, and need no SciPy.
test_suite(
    name = "syntax",
    tests = [
        "control_test",
        "effects_test",
        "hot_loops_test",
        "new_syntax_test",
        "python_test",
        "refusals_test",
    ],
)

SWEEP = [
    "agreement.py",
    "sweep_calls.py",
    "//python",
]

yolk_python_test(
    name = "sweep_test",
    src = "sweep_test.py",
    data = SWEEP + ["sweep.py"],
    tags = ["no-sanitizer"],
)

yolk_python_binary(
    name = "sweep",
    src = "sweep.py",
    data = SWEEP,
)

yolk_python_binary(
    name = "random_functions",
    src = "random_functions.py",
    data = [
        "agreement.py",
        "//python",
    ],
)

yolk_python_binary(
    name = "random_control",
    src = "random_control.py",
    data = [
        "agreement.py",
        "control_writer.py",
        "//python",
    ],
)

yolk_python_binary(
    name = "random_histories",
    src = "random_histories.py",
    data = [
        "agreement.py",
        "history.py",
        "random_functions.py",
        "//python",
    ],
)

yolk_python_binary(
    name = "random_gradients",
    src = "random_gradients.py",
    data = [
        "agreement.py",
        "//python",
    ],
)

exports_files(["sweep_calls.py"])
