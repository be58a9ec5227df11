"""The Python package as users get it: each way runs the tutorial in a fresh environment."""

import os
import shutil
import sys

import pytest

from test_docs import CHECKS, ROOT, blocks_of, run

PIP = [sys.executable, "-m", "pip"]
SHOW_MAPPED_FILES = "import fusecast; print(open('/proc/self/maps').read())"


@pytest.fixture(autouse=True)
def _share_objects_with_the_release_build(monkeypatch, tmp_path):
    """ccache finds them if the paths from the build folder to the sources are the same."""
    monkeypatch.setenv("CC", os.environ.get("CC", "cc"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    monkeypatch.setenv("SKBUILD_BUILD_DIR", "build-python")
    monkeypatch.setenv("CMAKE_C_COMPILER_LAUNCHER", shutil.which("ccache") or "")


def check_install(requirement, folder):
    python = folder / "env/bin/python"
    run([sys.executable, "-m", "venv", "--without-pip", "env"], folder)
    run([*PIP, "--python", python, "install", "--no-compile", requirement], folder)

    blocks = blocks_of((ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    (tutorial,) = [block for block in blocks if block.language == "pycon"]
    CHECKS["pycon"](tutorial, folder, python)
    command = folder / "env/bin/fusecast"
    assert run([command, "eval", "hypot(x, 4)", "x=[3.0]"], folder) == "[5.]\n"

    mapped = run([python, "-c", SHOW_MAPPED_FILES], folder).split()
    (sleef,) = {path for path in mapped if "libsleef" in path}
    assert sleef.startswith(str(folder / "env"))


def test_sdist_and_its_wheel(tmp_path):
    run([sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, ROOT], tmp_path)
    (sdist,) = tmp_path.glob("fusecast-*.tar.gz")
    no_plugins = [f"-Ccmake.define.{name}_LIBRARY=OFF" for name in ("npz", "hdf5", "netcdf")]
    run([*PIP, "wheel", "--no-deps", "--no-cache-dir", *no_plugins, sdist], tmp_path)
    (wheel,) = tmp_path.glob("fusecast-*.whl")
    run([sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", "dist", wheel], tmp_path)
    (repaired,) = tmp_path.glob("dist/fusecast-*-abi3-manylinux*.whl")
    check_install(repaired, tmp_path)


def test_git(tmp_path):
    check_install(f"git+{ROOT.as_uri()}", tmp_path)
