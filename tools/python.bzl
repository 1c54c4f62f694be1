"""Python programs and tests, under the system's Python, which has NumPy.

`--test_env=YOLK_PYTHON=PATH` names another one.

Bazel 4's own rules start `python`, which Debian lacks, and Bazel 8 has none.
"""

_LAUNCHER = """#!/bin/sh
export PYTHONPATH=.:python PYTHONDONTWRITEBYTECODE=1
[ -z "$TEST_TMPDIR" ] || export XDG_CACHE_HOME="$TEST_TMPDIR/cache"
exec "${{YOLK_PYTHON:-/usr/bin/python3}}" {flags} {src} "$@"
"""

def _launcher_impl(ctx):
    launcher = ctx.actions.declare_file(ctx.label.name)
    text = _LAUNCHER.format(flags = ctx.attr._flags, src = ctx.file.src.short_path)
    ctx.actions.write(launcher, text, is_executable = True)
    runfiles = ctx.runfiles([ctx.file.src] + ctx.files.data)
    for target in ctx.attr.data:
        runfiles = runfiles.merge(target[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = launcher, runfiles = runfiles)]

def _attributes(flags):
    return {
        "src": attr.label(allow_single_file = True, mandatory = True),
        "data": attr.label_list(allow_files = True),
        "_flags": attr.string(default = flags),
    }

yolk_python_binary = rule(
    implementation = _launcher_impl,
    doc = "Runs `src` from the top of its runfiles.",
    executable = True,
    attrs = _attributes(""),
)

yolk_python_test = rule(
    implementation = _launcher_impl,
    doc = "Runs the unittest cases of `src`.",
    test = True,
    attrs = _attributes("-m unittest --verbose"),
)
