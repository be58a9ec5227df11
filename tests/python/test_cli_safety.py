"""Under its default settings the command loses no data, leaks none and invents no number."""

import math
import os
import stat
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from command import (  # noqa: F401
    COMMAND,
    assert_same,
    evaluate,
    folder_contents,
    output,
    refusal,
    run,
    saved,
    scratch_folder,
)


@pytest.mark.parametrize(
    "formula", ["x[0, 0] = 0", "x[1] += 5", "x.T[::-1, 1] = 9", "x[:0] = 1", "x[0] = 1; x[1] *= 2"]
)
@pytest.mark.parametrize("columns", [3, 200_000])
def test_assigning_to_a_part_gives_the_whole_operand(formula, columns):
    x = np.arange(2 * columns).reshape(2, columns)
    output("eval", formula, *saved(x=x), "-o", "x.npy")
    exec(formula)
    assert_same(np.load("x.npy"), x)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("item,price\ntea,1.5\n", ":price"),
        ("1.5,2\n", ":1"),
        ("price\n1.5\n", ""),
        ("1.5\n# checked by hand\n2.5\n", ""),
    ],
)
@pytest.mark.parametrize("name", ["o.csv", "./link.csv"])
def test_a_table_that_holds_more_is_not_replaced(text, column, name):
    Path("o.csv").write_text(text)
    os.symlink("o.csv", "link.csv")
    assert "would lose" in refusal("eval", "p*1.1", f"p=o.csv{column}", "-o", name)
    with open("o.csv") as file:
        message = refusal("eval", "p", f"p=-{column}", "-o", name, stdin=file, input=None)
    assert "would lose" in message
    assert Path("o.csv").read_text() == text


def test_a_table_of_numbers_alone_is_replaced():
    Path("o.csv").write_text("1.5,2\n")
    output("eval", "p*2", "p=o.csv", "-o", "o.csv")
    assert Path("o.csv").read_text() == "3.0,4.0\n"


def test_a_npy_file_with_a_second_array_is_not_replaced():
    with open("x.npy", "wb") as file:
        np.save(file, [1])
        np.save(file, [2])
    before = folder_contents()
    assert "would lose" in refusal("eval", "x + 1", "x=x.npy", "-o", "x.npy")
    assert folder_contents() == before


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_standard_output_by_any_name_is_appended_to(name):
    Path("log").write_text("old\n")
    os.symlink("/dev/stdout", "link")
    with open("log", "a") as log:
        assert run("eval", "1", "--format", "csv", "-o", name, stdout=log).returncode == 0
    assert Path("log").read_text() == "old\n1\n"


def test_other_descriptors_are_written_to():
    with open("log", "a") as log:
        number = log.fileno()
        run("eval", "1", "--format", "csv", "-o", "/dev/stderr", stderr=log)
        output("eval", "2", "--format", "csv", "-o", f"/dev/fd/{number}", pass_fds=[number])
        output("eval", "3", "--format", "csv", "-o", f"/proc/{os.getpid()}/fd/{number}")
        log.write("4\n")
    assert Path("log").read_text() == "1\n2\n3\n4\n"


def test_a_descriptor_that_was_not_passed_is_refused():
    arguments = ["eval", "1, 2", "--format", "csv", "-o", "a.csv", "-o", "/dev/fd/3"]
    assert "descriptor 3 is not open" in refusal(*arguments)
    assert folder_contents() == {}


def test_warnings_stay_out_of_the_output_when_standard_error_is_closed():
    run("eval", "x // 0", "x=[1]", "-o", "a.csv", preexec_fn=lambda: os.close(2))
    assert Path("a.csv").read_text() == "0\n"


ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"


def set_acl(path, attribute, reader, group):
    """Lets the user `reader` read, and gives the file's group the permissions `group`."""
    entries = [(1, 6, -1), (2, 4, reader), (4, group, -1), (16, 4, -1), (32, 0, -1)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, attribute, value)
    except OSError:
        pytest.skip("the file system has no ACLs")


def permissions(path):
    status = os.stat(path)
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, attributes


@pytest.mark.parametrize("own_acl", [False, True])
def test_an_output_keeps_its_owner_mode_acl_and_attributes(own_acl):
    Path("a.csv").write_text("0\n")
    if os.getuid() == 0:
        os.chown("a.csv", 1234, 4321)
    os.chmod("a.csv", 0o640 | stat.S_ISUID)
    set_acl(".", DEFAULT, reader=777, group=4)
    if own_acl:
        set_acl("a.csv", ACCESS, reader=888, group=0)
        os.setxattr("a.csv", "user.origin", b"buoy 7")
    before = permissions("a.csv")
    output("eval", "1", "-o", "a.csv")
    assert Path("a.csv").read_text() == "1\n"
    assert permissions("a.csv") == before


FAILING_CALL = """
#include <errno.h>
int CALL(int descriptor) { (void)descriptor; errno = EIO; return -1; }
"""


def with_failing(call, factory):
    """An environment in which the C library's `call` fails, as on a bad disk."""
    library = factory.mktemp("preload") / "failing.so"
    compiler = ["cc", "-shared", "-fPIC", f"-DCALL={call}", "-xc", "-", "-o", library]
    subprocess.run(compiler, input=FAILING_CALL, text=True, check=True)
    return {**os.environ, "LD_PRELOAD": str(library)}


@pytest.mark.parametrize("call", ["fsync", "close", "fclose"])
def test_a_late_write_error_leaves_no_file(call, tmp_path_factory):
    message = refusal("eval", "1", "-o", "new.npy", env=with_failing(call, tmp_path_factory))
    assert "new.npy: cannot write: I" in message
    assert folder_contents() == {}


def test_permissions_that_cannot_be_kept_are_a_refusal(tmp_path_factory):
    Path("a.csv").write_text("0\n")
    os.chmod("a.csv", 0o640)
    message = refusal("eval", "1", "-o", "a.csv", env=with_failing("fchmod", tmp_path_factory))
    assert "the old one's mode" in message
    assert folder_contents() == {"a.csv": b"0\n"}


def rewrite_keeping_its_time(path):
    status = os.stat(path)
    np.load(path, mmap_mode="r+")[0] = 7
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace(path):
    np.save("other.npy", [7])
    os.replace("other.npy", path)


@pytest.mark.parametrize(
    ("change", "target"),
    [
        (rewrite_keeping_its_time, "old.npy"),
        (lambda path: os.truncate(path, os.path.getsize(path) - 8), "old.npy"),
        (replace, "x.npy"),
    ],
    ids=["rewritten", "cut short", "replaced"],
)
@pytest.mark.parametrize("length", [3, 200_001])
def test_an_input_that_changes_is_an_error(change, target, length):
    saved(x=np.ones(length), old=[5])
    os.mkfifo("pipe")
    time.sleep(0.02)  # a file's times move in ticks
    arguments = [COMMAND, "eval", "x + y", "x=x.npy", "y=pipe", "-o", target]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        with open("pipe", "w") as pipe:  # the command has opened x.npy by now
            change("x.npy")
            before = Path(target).read_bytes()
            pipe.write("1\n")
        assert process.wait(60) == 1
        assert b"x.npy: the file changed" in process.stderr.read()
    assert Path(target).read_bytes() == before


@pytest.mark.parametrize("names", [("/dev/stdin", "/dev/stdin"), ("-", "/dev/fd/0")])
def test_operands_share_a_pipe(names):
    a, b = names
    assert output("eval", "p*n", f"p={a}:p", f"n={b}:n", input=b"p,n\n3,4\n") == "[12]\n"
    saved(x=[1, 2])
    array = Path("x.npy").read_bytes()
    assert output("eval", "p += 1; p*n", f"p={a}", f"n={b}", input=array) == "[2 6]\n"


def test_a_mask_comes_back_from_a_table():
    output("eval", "x > 1", "x=[1, 2]", "-o", "mask.csv")
    assert_same(evaluate("~m", "m=mask.csv"), [True, False])


MILLIONS = "x=[1000000, 2000000, 3000000, 4000000]"


@pytest.mark.parametrize(
    ("formula", "operand"),
    [
        ("prod(x)", MILLIONS),
        ("cumprod(x[None] + x[:2, None], axis=1)", MILLIONS),
        ("cumprod(x)", MILLIONS),
        ("cumsum(x)", f"x=[{2**62}, {2**62}]"),
        ("x**3", MILLIONS),
        ("x * x * x", MILLIONS),
        ("x << 50", MILLIONS),
        ("x *= x; x[1:] *= x[1:]", MILLIONS),
        ("t = sum(x) * x; u = t - t[0]; u * t", MILLIONS),
        ("lcm(x*x + 1, x*x)", MILLIONS),
        ("sum(x)", f"x=[{2**62}, {2**62}]"),
        ("-x", f"x=[{-(2**63)}]"),
        ("abs(x)", f"x=[{-(2**63)}]"),
        ("x // -1", f"x=[{-(2**63)}]"),
        ("x[1] - x[0]", f"x=[{2**63}, 1]"),
        ("x - sum(x > 0)", f"x=[{2**63 + 3}]"),
        ("x[1] - x[0]", f"x=[{10**20}, {10**20 + 1}]"),
        ("x", f"x=[{2**53 + 1}, 0.5]"),
        ("power(x, 30)", "x=10"),
    ],
)
def test_typed_integers_neither_wrap_nor_round(formula, operand):
    assert "float64(x)" in refusal("eval", formula, operand)


def test_typed_integers_are_exact_up_to_the_limit():
    assert_same(evaluate("sum(x)", f"x=[{2**62}, {2**62 - 1}]"), 2**63 - 1)
    x = np.array([2**61, 5, 2**61, -7])
    for formula in [
        "cumsum(x)",
        "x[x > 0]",
        "x[argmin(x)]",
        "bincount(x % 3)",
        "diff(x)",
        "roll(x, 1)",
    ]:
        assert_same(evaluate(formula, f"x={x.tolist()}"), eval(formula, {**vars(np), "x": x}))
    assert_same(evaluate("-x - 1", f"x=[{2**63 - 1}]"), [-(2**63)])
    assert_same(evaluate("prod(x)", f"x=[{2**62}, {2**62}, 0]"), 0)
    assert_same(evaluate("x - y", f"x={10**20 + 1}", f"y={10**20}"), 1)
    assert_same(evaluate("x + y", f"x=-0{10**20 + 1}", f"y=+{10**20}"), -1)


def test_a_chosen_dtype_keeps_its_own_rules():
    x = np.array([1, 2, 3, 4]) * 10**6
    assert_same(evaluate("prod(float64(x))", MILLIONS), 24e24)
    assert_same(evaluate("prod(int64(x))", MILLIONS), x.prod())
    assert_same(evaluate("prod(x, dtype=int64)", MILLIONS), x.prod())
    assert_same(evaluate("prod(x)", x=x), x.prod())
    assert_same(evaluate("float64(x)[0]", f"x=[{10**20 + 1}]"), 1e20)


def test_random_integer_formulas_are_exact_or_refused():
    random = np.random.default_rng(0)
    formulas = ["a*b + c", "(a - b) * c", "a*a - b*b", "-a * b", "a + b + c", "prod([a, b, c])"]
    outcomes = set()
    for formula in formulas * 8:
        values = [
            int(random.integers(-(2**63), 2**63)) >> random.choice([0, 31, 45]).item()
            for _ in "abc"
        ]
        exact = eval(formula, {"prod": math.prod, **dict(zip("abc", values, strict=True))})
        text = "a = x[0]; b = x[1]; c = x[2]; 0*(a + 0*b + 0*c) + " + formula
        result = run("eval", text.replace("[a, b, c]", "x"), f"x={values}")
        assert result.stdout == f"{exact}\n".encode() or b"does not fit" in result.stderr
        outcomes.add(result.returncode)
    assert outcomes == {0, 1}


@pytest.mark.parametrize(
    "arguments", [["x", "--dtype", "int64"], ["uint8(x + 1)"], ["bool(x)"], ["x *= 2; int8(x)"]]
)
def test_a_gap_never_becomes_zero(arguments):
    table = b"a,b\n1,\n2,3\n"
    assert "missing value" in refusal("eval", *arguments, "x=-:b", input=table)
    assert run("eval", "int8(where(isnan(x), 9, x))", "x=-:b", input=table).stdout == b"[9 3]\n"
