"""Python tests. Bazel 4's own py_test starts `python`, which Debian lacks."""

def _script_test_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = script, target_file = ctx.file._runner, is_executable = True)
    runfiles = ctx.runfiles(ctx.files.data)
    for target in ctx.attr.data:
        runfiles = runfiles.merge(target[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = script, runfiles = runfiles)]

_script_test = rule(
    implementation = _script_test_impl,
    test = True,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "_runner": attr.label(default = "//tools:run_python_test", allow_single_file = True),
    },
)

def yolk_python_test(name, src, data = [], **kwargs):
    """Runs the unittest cases of `src` under the system's Python, which has NumPy."""
    _script_test(name = name, args = ["$(rootpath {})".format(src)], data = [src] + data, **kwargs)
