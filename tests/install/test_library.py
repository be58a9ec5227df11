"""The C library as another project gets it, outside the checkout."""

import re
import shutil

import pytest

from test_docs import BUILD, ROOT, run

VERSION = re.findall(
    r"#define FC_VERSION_\w+ (\d+)", (ROOT / "include/fusecast/base.h").read_text()
)
SONAME = "libfusecast.so." + ".".join(VERSION)
OUTPUT = "12 14 18\n"
HEADERS = sorted(path.name for path in ROOT.glob("include/fusecast/*.h"))
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has since been moved."""
    folder = tmp_path_factory.mktemp("install")
    run(["cmake", "--install", BUILD, "--prefix", folder / "first"], folder)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libfusecast.a")).parent


@pytest.fixture
def consumer(tmp_path):
    return shutil.copytree(ROOT / "tests/install/consumer", tmp_path / "consumer")


def needed_by(program):
    return re.findall(r"NEEDED +(\S+)", run(["objdump", "-p", program], program.parent))


def check_cmake_consumer(consumer, *options):
    run(["cmake", "-B", "build", *options], consumer)
    run(["cmake", "--build", "build", "--parallel", "2"], consumer)
    assert run(["build/with_static"], consumer) == OUTPUT
    assert run(["build/with_shared"], consumer) == OUTPUT
    assert SONAME in needed_by(consumer / "build/with_shared")
    assert SONAME not in needed_by(consumer / "build/with_static")


def test_find_package(prefix, consumer):
    check_cmake_consumer(consumer, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content(consumer):
    commit = run(["git", "rev-parse", "HEAD"], ROOT).strip()
    options = [f"-DFUSECAST_URL={ROOT.as_uri()}", f"-DFUSECAST_TAG={commit}", "-DFUSECAST_AVX=OFF"]
    check_cmake_consumer(consumer, *options)
    assert not list(consumer.glob("build/**/test_*.dir"))


@pytest.mark.parametrize("compiler", ["cc", "c++"])
@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(libdir, consumer, compiler, static):
    query = ["pkg-config", "--cflags", "--libs", libdir / "pkgconfig/fusecast.pc"]
    flags = run([*query, "--static"] if static else query, consumer).split()
    if static:
        flags[flags.index("-lfusecast")] = "-l:libfusecast.a"
    run([compiler, "main.c", "-o", "main", *flags, f"-Wl,-rpath,{libdir}"], consumer)
    assert run(["./main"], consumer) == OUTPUT
    assert (SONAME in needed_by(consumer / "main")) != static


@pytest.mark.parametrize(
    "compiler",
    ["cc -xc -std=c11", "c++ -xc++ -std=c++11", "cc -xc -std=c11 -ffreestanding"],
)
def test_each_header_compiles_alone(prefix, tmp_path, compiler):
    for header in HEADERS:
        source = f"#include <fusecast/{header}>\nfc_status status = FC_OK;\n"
        (tmp_path / f"{header}.c").write_text(source)
    sources = [f"{header}.c" for header in HEADERS]
    run([*compiler.split(), *WARNINGS, "-fsyntax-only", f"-I{prefix}/include", *sources], tmp_path)


def defined_names(*arguments):
    listing = run(["nm", "--defined-only", "--extern-only", *arguments], ROOT)
    return set(re.findall(r"(?m)^[0-9a-f]+ \w (\S+)$", listing))


def test_the_shared_library_exports_what_the_headers_declare(prefix, libdir):
    text = "".join((prefix / "include/fusecast" / header).read_text() for header in HEADERS)
    declared = set(re.findall(r"(?m)^FC_API [^(;]*?(\w+)[(;]", text))
    assert defined_names("--dynamic", libdir / "libfusecast.so") == declared


def test_every_name_in_the_static_library_has_the_prefix(libdir):
    names = defined_names(libdir / "libfusecast.a")
    assert "fc_assign" in names
    assert {name for name in names if not name.startswith("fc_")} == set()


def test_the_command_and_its_manual(prefix):
    assert run([prefix / "bin/fusecast", "eval", "x + 1", "x=[1, 2]"], prefix) == "[2 3]\n"
    assert ".TH FUSECAST 1" in (prefix / "share/man/man1/fusecast.1").read_text()
