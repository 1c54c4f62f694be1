#!/usr/bin/env python3
"""Usage: tools/build_wheel.py [DIRECTORY]

Builds the Python package's wheel, into dist/ by default. This is also the build backend (PEP 517)
that pip calls: Bazel does the building, so all that is left is to zip the result.
"""

import base64
import hashlib
import platform
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RELEASE = f"{PROJECT['name']}-{PROJECT['version']}"
TAG = f"cp311-abi3-linux_{platform.machine()}"
EXTENSION = "yolk/_native.abi3.so"


def _build_extension() -> bytes:
    """Leave no server or output tree behind: pip deletes its checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        bazel = [str(ROOT / "bazelw"), "--batch", f"--output_base={scratch}/base"]
        build = [
            "build",
            f"--symlink_prefix={scratch}/",
            "--experimental_no_product_name_out_symlink",
        ]
        subprocess.run([*bazel, *build, f"//python:{EXTENSION}"], cwd=ROOT, check=True)
        return Path(scratch, "bin/python", EXTENSION).read_bytes()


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


def _record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(contents)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    info = f"{RELEASE}.dist-info"
    top = ROOT / "python"
    sources = sorted(path for glob in ("*.py", "*.pyi", "py.typed") for path in top.rglob(glob))
    files = {str(path.relative_to(top)): path.read_bytes() for path in sources} | {
        EXTENSION: _build_extension(),
        f"{info}/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/METADATA": _metadata(),
        f"{info}/WHEEL": (
            f"Wheel-Version: 1.0\nGenerator: yolk\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
        ),
    }
    record = "".join(map(_record_line, files, files.values())) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    wheel = Path(wheel_directory, f"{RELEASE}-{TAG}.whl")
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, contents in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Archive the last commit."""
    sdist = Path(sdist_directory, f"{RELEASE}.tar.gz").resolve()
    about = f"--add-virtual-file={RELEASE}/PKG-INFO:{_metadata().decode()}"
    archive = ["git", "archive", f"--prefix={RELEASE}/", about, f"--output={sdist}", "HEAD"]
    subprocess.run(archive, cwd=ROOT, check=True)
    return sdist.name


if __name__ == "__main__":
    if len(sys.argv) > 2 or sys.argv[-1].startswith("-"):
        sys.exit(__doc__)
    directory = Path(sys.argv[1]) if len(sys.argv) == 2 else ROOT / "dist"
    directory.mkdir(parents=True, exist_ok=True)
    print(directory / build_wheel(str(directory)))
