#!/usr/bin/env python3
"""Usage: tools/build_wheel.py [--sdist] [DIRECTORY]

Builds the Python package's self-contained wheel, or its source archive, into dist/ by default.

This is also the build backend (PEP 517 and 660) that pip calls. Bazel compiles, and auditwheel
brings the libraries along. OpenBLAS and auditwheel come from conda-forge, so where there is no
micromamba, pip gets a wheel that uses the libraries which building installs on that machine.
"""

import argparse
import base64
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RELEASE = f"{PROJECT['name']}-{PROJECT['version']}"
INFO = f"{RELEASE}.dist-info"
TAG = f"cp311-abi3-linux_{platform.machine()}"
EXTENSION = "yolk/_native.abi3.so"

LIBRARIES = Path(f"/usr/lib/{platform.machine()}-linux-gnu")
CONDA_PACKAGES = ["auditwheel", "patchelf", "libopenblas=*=*pthreads*"]
# All of LLVM would not fit, so these parts are linked in.
LLVM_PARTS = ["orcjit", "passes", "native"]
# Debian's names for what the self-contained wheel holds. Their licences go with it.
BUNDLED = [
    *["coinor-libclp1", "coinor-libcoinutils3v5", "libabsl20220623", "libblas3", "libbz2-1.0"],
    *["libbsd0", "libedit2", "libgfortran5", "liblapack3", "libllvm22", "libmd0"],
    *["libopenblas0-pthread", "libssl3", "libtinfo6", "libxxhash0", "libzip4", "libzstd1"],
]

Files = dict[str, bytes]


def _run(*command: str | Path, **variables: str) -> None:
    """Standard output is kept for the result's path."""
    # pip's PYTHONPATH is no good to another Python.
    environment = os.environ | {"PYTHONPATH": ""} | variables
    subprocess.run(command, cwd=ROOT, env=environment, stdout=sys.stderr, check=True)


def _build_extension(scratch: Path, *flags: str) -> Path:
    """Leave no server or output tree behind: pip deletes its checkout."""
    bazel = [str(ROOT / "bazelw"), "--batch", f"--output_base={scratch}/base"]
    links = [f"--symlink_prefix={scratch}/", "--experimental_no_product_name_out_symlink"]
    _run(*bazel, "build", *links, *flags, f"//python:{EXTENSION}")
    return scratch / "bin/python" / EXTENSION


def _sources() -> Files:
    folder = ROOT / "python"
    paths = [*folder.glob("yolk/**/*.py"), *folder.glob("yolk/*.pyi"), folder / "yolk/py.typed"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(paths)}


def _metadata() -> bytes:
    fields = [
        ("Metadata-Version", "2.1"),
        ("Name", PROJECT["name"]),
        ("Version", PROJECT["version"]),
        ("Summary", PROJECT["description"]),
        ("License", PROJECT["license"]),
        ("Requires-Python", PROJECT["requires-python"]),
        *[("Requires-Dist", dependency) for dependency in PROJECT["dependencies"]],
    ]
    return "".join(f"{name}: {value}\n" for name, value in fields).encode()


def _entry_points() -> bytes:
    scripts = [f"{name} = {function}\n" for name, function in PROJECT["scripts"].items()]
    return "".join(["[console_scripts]\n", *scripts]).encode()


def _record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(contents)}\n"


def _write_wheel(directory: Path, files: Files) -> Path:
    about = f"Wheel-Version: 1.0\nGenerator: yolk\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    files = files | {
        f"{INFO}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{INFO}/entry_points.txt": _entry_points(),
        f"{INFO}/METADATA": _metadata(),
        f"{INFO}/WHEEL": about.encode(),
    }
    record = "".join(map(_record_line, files, files.values())) + f"{INFO}/RECORD,,\n"
    files[f"{INFO}/RECORD"] = record.encode()
    wheel = directory / f"{RELEASE}-{TAG}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, contents in files.items():
            member = zipfile.ZipInfo(name, date_time=(2000, 1, 1, 0, 0, 0))
            member.external_attr = 0o100644 << 16
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return wheel


def _static_llvm_flags() -> list[str]:
    query = ["llvm-config-22", "--link-static", "--ldflags", "--libs", *LLVM_PARTS]
    flags = subprocess.check_output(query, text=True).split()
    return [f"--linkopt={flag}" for flag in [*flags, "-lz", "-l:libzstd.so.1"]]


def _private_copy(library: Path, name: str, conda: Path) -> Files:
    """Under a name that no other part of a process will ask for."""
    copy = Path(shutil.copy(library, conda / name))
    _run(conda / "bin/patchelf", "--set-soname", name, copy)
    return {f"yolk/{name}": copy.read_bytes()}


def _self_contained_wheel(scratch: Path) -> Path:
    conda = scratch / "conda"
    _run("micromamba", "create", "-qy", "--prefix", conda, "-c", "conda-forge", *CONDA_PACKAGES)
    _run(ROOT / "tools/install_packages", "llvm-22-dev", *BUNDLED)
    flags = ["--define=wheel=true", "--linkopt=-Wl,-rpath,$ORIGIN", "--linkopt=-s"]
    extension = _build_extension(scratch, *flags, *_static_llvm_flags())
    files = _sources() | {EXTENSION: extension.read_bytes()}
    files |= _private_copy(conda / "lib/libopenblas.so.0", "libyolk_openblas.so", conda)
    files |= _private_copy(LIBRARIES / "libClp.so.1", "libyolk_clp.so", conda)
    for name in BUNDLED:
        files[f"{INFO}/licenses/{name}"] = Path("/usr/share/doc", name, "copyright").read_bytes()
    _run(
        conda / "bin/auditwheel",
        "repair",
        f"--wheel-dir={scratch}/dist",
        _write_wheel(scratch, files),
        PATH=f"{conda}/bin:{os.environ['PATH']}",
        # Clp gets the small reference LAPACK, and not a second OpenBLAS.
        LD_LIBRARY_PATH=f"{LIBRARIES}/lapack:{LIBRARIES}/blas",
    )
    return next((scratch / "dist").iterdir())


def _local_wheel(scratch: Path) -> Path:
    return _write_wheel(scratch, _sources() | {EXTENSION: _build_extension(scratch).read_bytes()})


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    build = _self_contained_wheel if shutil.which("micromamba") else _local_wheel
    with tempfile.TemporaryDirectory() as scratch:
        return Path(shutil.copy(build(Path(scratch)), wheel_directory)).name


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Use python/yolk in place, with whatever Bazel last built of its extension."""
    _run(ROOT / "bazelw", "build", f"//python:{EXTENSION}")
    link = ROOT / "python" / EXTENSION
    link.unlink(missing_ok=True)
    link.symlink_to((ROOT / "bazel-bin/python" / EXTENSION).resolve())
    return _write_wheel(Path(wheel_directory), {"yolk.pth": bytes(ROOT / "python") + b"\n"}).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Archive the last commit."""
    sdist = Path(sdist_directory, f"{RELEASE}.tar.gz").resolve()
    about = f"--add-virtual-file={RELEASE}/PKG-INFO:{_metadata().decode()}"
    _run("git", "archive", f"--prefix={RELEASE}/", about, f"--output={sdist}", "HEAD")
    return sdist.name


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the self-contained wheel.")
    parser.add_argument("--sdist", action="store_true", help="build the source archive instead")
    parser.add_argument("directory", nargs="?", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    if not arguments.sdist and not shutil.which("micromamba"):
        sys.exit("the self-contained wheel needs micromamba; `pip install .` works without it")
    arguments.directory.mkdir(parents=True, exist_ok=True)
    build = build_sdist if arguments.sdist else build_wheel
    print(arguments.directory / build(str(arguments.directory)))


if __name__ == "__main__":
    main()
