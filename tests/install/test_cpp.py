"""The C++ header, with each compiler, under the sanitizers."""

import pytest

from test_docs import BUILD, ROOT, run

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
INCLUDES = [f"-I{ROOT}/include", f"-I{ROOT}/tests/c", f"-isystem{ROOT}/.deps/host/usr/include"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_under_the_sanitizers(compiler, tmp_path):
    cache = (BUILD / "CMakeCache.txt").read_text()
    cmocka = cache.partition("CMOCKA_LIBRARY:FILEPATH=")[2].partition("\n")[0]
    libraries = [BUILD / "libtest_support.a", cmocka, f"-L{BUILD}", "-lfusecast", "-pthread"]
    libraries += [f"-Wl,-rpath,{BUILD}:{cmocka.rpartition('/')[0]}"]
    flags = ["-std=c++20", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *WARNINGS]
    run([compiler, *flags, *INCLUDES, ROOT / "tests/cpp/test_cpp.cpp", *libraries], tmp_path)
    assert "PASSED" in run(["./a.out"], tmp_path)


@pytest.mark.parametrize("language", ["-xc -std=c11", "-xc++ -std=c++14"])
def test_the_c_headers_compile_in_clangs_msvc_mode(language, tmp_path):
    """Microsoft's library is not here, so clang's own headers stand in, and io.h is left out."""
    target = ["--target=x86_64-pc-windows-msvc", "-ffreestanding", "-fsyntax-only", *WARNINGS]
    (tmp_path / "use.c").write_text("#include <fusecast/fusecast.h>\n")
    run(["clang", *language.split(), *target, *INCLUDES, "use.c"], tmp_path)
