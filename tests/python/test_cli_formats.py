"""Compressed files and files of many arrays, against the libraries that wrote them."""

import gzip
import os
import resource
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest

from command import (  # noqa: F401
    COMMAND,
    assert_same,
    evaluate,
    folder_contents,
    long_run,
    output,
    refusal,
    run,
    saved,
    scratch_folder,
)

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
X = np.arange(24).reshape(2, 3, 4)


def test_gzip_tables_and_arrays():
    table = gzip.compress(b"a;b\n1,5;2\n") + gzip.compress(b"3;4\n") + b"\0\0"
    Path("t.csv.gz").write_bytes(table)
    assert_same(evaluate("a*b", "a=t.csv.gz:a", "b=t.csv.gz:b"), [3.0, 12.0])
    assert output("eval", "b", "b=-:b", input=table) == "[2 4]\n"
    x = np.arange(2_000_000.0)
    output("eval", "x", *saved(x=x), "-o", "x.npy.gz")
    assert gzip.decompress(Path("x.npy.gz").read_bytes()) == Path("x.npy").read_bytes()
    assert_same(evaluate("y", "y=x.npy.gz"), x)
    output("eval", "y", "y=[1.5, 2]", "-o", "y.CSV.gz", "--names", "v")
    assert gzip.decompress(Path("y.CSV.gz").read_bytes()) == b"v\n1.5\n2.0\n"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_reads_npz(save):
    large = np.asfortranarray(np.arange(2_400_000).reshape(2, 3, -1))
    arrays = {"c": X, "f": np.asfortranarray(X), "swapped": X.astype(">f4"), "large": large}
    arrays |= {"scalar": np.array(2.5), "empty": np.zeros((3, 0))}
    save("a.npz", **arrays)
    for name, x in arrays.items():
        assert_same(evaluate("x", f"x=a.npz:{name}"), x.astype(x.dtype.newbyteorder("=")))
    assert_same(evaluate("x[0] = 0", "x=a.npz:f"), X * [[[0]], [[1]]])
    save("one.npz", X)
    assert_same(evaluate("x", "x=one.npz"), X)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_goes_through_hdf5(dtype):
    x = (X % 5 * (1 + 2j if "c" in dtype else 1)).astype(dtype)
    with h5py.File("a.h5", "w") as file:
        file["plain"] = x
        file.create_dataset("g/packed", data=x.astype(x.dtype.newbyteorder()), compression="gzip")
    output("eval", "p, q", "p=a.h5:plain", "q=a.h5:/g/packed", "-o", "b.h5:p", "-o", "b.h5:/g/h/q")
    with h5py.File("b.h5") as file:
        assert_same(file["p"][()], x)
        assert_same(file["g/h/q"][()], x)


def random_view(random):
    def index():
        start, step = random.integers(0, 5), random.choice([1, 1, 2, -1, -3])
        return random.choice(
            [f"{start}", f"{start}:{start + random.integers(4)}", f"{start}::{step}", ":"]
        )

    view = f"x[{index()}, {index()}, {index()}]"
    others = ["{}", "{}", "{}.T", "{}[..., None]", "{}.reshape(-1)", "x.reshape(-1, 9)[3:5, ::2]"]
    return random.choice([*others, "x[x > 400]", "cumsum({})"]).format(view)


def test_random_formulas_over_random_chunks():
    random = np.random.default_rng(0)
    x = random.integers(0, 500, (6, 7, 9))
    for _ in range(60):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", data=x, chunks=tuple(random.integers(1, 7, 3)))
        formula = f"2 * {random_view(random)} + sum({random_view(random)})"
        assert_same(evaluate(f"t = {formula}; t", "x=a.h5:x"), eval(formula, {**vars(np), "x": x}))


def write_in_random_layout(x, random):
    """Returns the operand's value."""
    x = x.astype(x.dtype.newbyteorder()) if random.random() < 0.3 else x
    chunks = tuple(int(random.integers(3, length + 1)) for length in x.shape)
    form = random.choice(["npy", "npz", "npy.gz", "h5", "nc"])
    if form == "h5":
        with h5py.File("x.h5", "w") as file:
            file.create_dataset("x", data=x, chunks=chunks if random.random() < 0.8 else None)
    elif form == "nc":
        with netCDF4.Dataset("x.nc", "w") as file:
            axes = [file.createDimension(*axis) for axis in zip("abc", x.shape, strict=True)]
            file.createVariable("x", "i8", axes, chunksizes=chunks)[:] = x.astype("i8")
    else:
        with gzip.open("x.npy.gz", "wb", 0) if "gz" in form else open(f"x.{form}", "wb") as file:
            (np.savez if form == "npz" else np.save)(file, x.copy(random.choice(["C", "F"])))
    return f"x=x.{form}"


def test_random_formulas_from_any_store_to_any_other():
    random = np.random.default_rng(1)
    x = random.integers(0, 500, (96, 110, 108))
    programs = ["2 * {} + sum({})", "x - max(x, axis=1, keepdims=True)", "x[1:] -= x[:-1]; x"]
    for _ in range(30):
        *statements, last = random.choice(programs + programs[:1] * 3).split("; ")
        last = last.format(random_view(random), random_view(random))
        target = random.choice(["y.npy", "y.npz", "y.h5"])
        formula = "; ".join([*statements, last])
        output("eval", formula, write_in_random_layout(x, random), "-o", target)
        names = {**vars(np), "x": x.copy()}
        exec("; ".join(statements), names)
        with h5py.File(target) if "h5" in target else open(target, "rb") as file:
            found = file if "h5" in target else np.load(file)
            assert_same(found if "npy" in target else found["arr_0"][()], eval(last, names))
        os.remove(target)


def test_a_slice_reads_only_its_box():
    with h5py.File("a.h5", "w") as file:
        x = file.create_dataset("x", (10**6, 10**6), "f8", chunks=(100, 100), fillvalue=1)
        x[500_000, 70:72] = [2, 4]
    assert_same(evaluate("x[500000, 70:73] - x[500001, 69:72]", "x=a.h5:x"), [1.0, 3, 0])
    assert "--unpack-cap" in refusal("eval", "sum(x)", "x=a.h5:x")
    assert "(1000000,1000000)" in output("explain", "x + 1", "x=a.h5:x")


PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.parametrize("chunks", [None, (700, 900)])
def test_a_large_dataset_streams(chunks):
    x = np.arange(6100 * 6100).reshape(6100, 6100)
    with h5py.File("a.h5", "w", userblock_size=512) as file:
        file.create_dataset("x", data=x, chunks=chunks)
    command = [COMMAND, "eval", "sum(x, axis=1), -x", "x=a.h5:x", "-o", "y.npy", "-o", "b.h5:z"]
    no_temporary_files = {**os.environ, "TMPDIR": "absent"}
    measured = [sys.executable, "-c", PEAK_MEMORY, *command]
    kilobytes = int(subprocess.check_output(measured, env=no_temporary_files))
    with h5py.File("b.h5") as file:
        assert_same(file["z"][::99], -x[::99])
    os.remove("a.h5")
    os.remove("b.h5")
    assert kilobytes * 1024 < 256e6
    assert_same(np.load("y.npy"), x.sum(axis=1))


VARIABLES = {
    "plain": ("i4", {}, "i4"),
    "unwritten": ("i4", {}, "f8"),
    "filled": ("i2", {"_FillValue": 3}, "f8"),
    "single": ("f4", {"missing_value": np.float32([2, 4])}, "f4"),
    "packed": ("i2", {"scale_factor": np.float32(0.1), "add_offset": np.float32(273.15)}, "f4"),
    "doubled": ("i2", {"_FillValue": -1, "scale_factor": 0.1, "valid_max": np.int16(4)}, "f8"),
    "ranged": ("f8", {"valid_range": [1.0, 3.0]}, "f8"),
    "unsigned": ("i1", {"_Unsigned": "true"}, "u1"),
}


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_netcdf_means_what_its_library_says(form):
    with netCDF4.Dataset("a.nc", "w", format=form) as file:
        file.createDimension("t", None)
        file.createDimension("x", 3)
        for name, (dtype, attributes, _) in VARIABLES.items():
            x = file.createVariable(
                name, dtype, ("t", "x"), fill_value=attributes.get("_FillValue")
            )
            x.setncatts({key: value for key, value in attributes.items() if key != "_FillValue"})
            x.set_auto_maskandscale(False)
            rows = 1 if name in ("unwritten", "packed") else 2
            x[:rows] = [[-1, 1, 2], [3, 4, 5]][:rows]
        if form == "NETCDF4":
            file.createGroup("g").createVariable("v", "f8", ("x",))[:] = [1, 2, 3]
    with netCDF4.Dataset("a.nc") as file:
        for name, (_, _, dtype) in VARIABLES.items():
            expected = file[name][:].astype(dtype)
            expected = expected.filled(np.nan if "f" in dtype else 0)
            assert_same(evaluate("x", f"x=a.nc:{name}"), expected)
    assert "missing value" in refusal("eval", "int32(x)", "x=a.nc:filled")
    os.rename("a.nc", "a.grd")
    assert_same(evaluate("x[1, 0]", "x=a.grd:filled"), np.nan)
    if form == "NETCDF4":
        assert_same(evaluate("x", "x=a.grd:g/v"), [1.0, 2, 3])


def test_writing_to_an_npz_keeps_its_other_members():
    np.savez_compressed("a.npz", x=X, y=[1.5])
    with zipfile.ZipFile("a.npz", "a") as archive:
        archive.writestr("README", "kept")
    output("eval", "x + 1, x > 3, 7", "x=a.npz:x", "-o", "a.npz:x", "-o", "a.npz:m", "-o", "a.npz")
    with np.load("a.npz") as file:
        assert file.files == ["x", "y", "README", "m", "arr_2"]
        for name, expected in {"x": X + 1, "y": [1.5], "m": X > 3, "arr_2": 7}.items():
            assert_same(file[name], expected)
        assert file["README"] == b"kept"
    assert os.listdir() == ["a.npz"]
    assert "two values" in refusal("eval", "1, 2", "-o", "a.npz:x", "-o", "./a.npz:x")
    assert "would lose" in refusal("eval", "x", "x=a.npz:x", "-o", "a.npz", "--format", "npy")


def test_writing_to_hdf5_keeps_all_else():
    with h5py.File("other.h5", "w") as file:
        file["x"] = [0]
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("g/x", data=X, chunks=(1, 2, 2), compression="gzip").attrs["unit"] = "m"
        file["y"] = [1.5]
        file["far"] = h5py.ExternalLink("other.h5", "/")
    output("eval", "x *= 2; x, sum(x)", "x=a.h5:g/x", "-o", "a.h5:g/x", "-o", "a.h5:y")
    with h5py.File("a.h5") as file:
        assert_same(file["g/x"][()], 2 * X)
        assert (file["g/x"].attrs["unit"], file["g/x"].compression) == ("m", "gzip")
        assert_same(file["y"][()], 2 * X.sum())
    Path("text.h5").write_text("notes")
    before = folder_contents()
    assert "has attributes" in refusal("eval", "1", "-o", "a.h5:g/x")
    assert "is a group" in refusal("eval", "1", "-o", "a.h5:g")
    assert "cannot create" in refusal("eval", "x", "x=[1]", "-o", "a.h5:far/x")
    assert "not in the format" in refusal("eval", "1", "-o", "text.h5:x")
    assert folder_contents() == before


@pytest.mark.parametrize("name", ["a.npz", "a.h5"])
def test_commands_that_write_at_once_lose_no_array(name):
    runs = [subprocess.Popen([COMMAND, "eval", f"{i}", "-o", f"{name}:v{i}"]) for i in range(8)]
    assert [process.wait(60) for process in runs] == [0] * 8
    assert output("show", name).count("\n") == 8


@pytest.mark.parametrize("name", ["a.npz:x", "a.h5:x", "a.npy.gz"])
def test_running_out_of_space_leaves_the_old_file(name):
    output("eval", "1", "-o", name)
    operands = saved(x=np.random.default_rng(0).random(9000))
    before = folder_contents()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    assert "cannot write" in refusal("eval", "x", *operands, "-o", name, preexec_fn=limit)
    assert folder_contents() == before


def write_each_format(x):
    np.savez("stored.npz", x=x)
    np.savez_compressed("packed.npz", x=x)
    with gzip.open("a.npy.gz", "wb") as file:
        np.save(file, x)
    np.savetxt("a.csv.gz", x[:20_000])
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=x, compression="gzip")
    for form in ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF4"]:
        with netCDF4.Dataset(f"{form}.nc", "w", format=form) as file:
            file.createDimension("n", None if form == "NETCDF3_CLASSIC" else x.size)
            file.createVariable("x", "f8", ("n",), zlib=form == "NETCDF4")[:] = x
    return folder_contents()


@pytest.mark.parametrize("size", [20_000, 140_000])
def test_damaged_files_are_refused(size):
    for name, content in write_each_format(np.random.default_rng(0).random(size)).items():
        middle = len(content) // 2
        damaged = [content[:middle], content[:-9]]
        if "NETCDF3" not in name:  # which has no checksums
            damaged.append(content[:middle] + bytes(64) + content[middle + 64 :])
        for bad in damaged:
            Path(name).write_bytes(bad)
            result = run("eval", "sum(x)", f"x={name}")
            assert (result.returncode, result.stdout) == (1, b""), name
            assert result.stderr.decode().startswith(f"fusecast: {name}: ")


@pytest.mark.parametrize("formula", ["sum(x)", "x[x > 0]"])
def test_the_unpack_cap_is_for_what_grows(formula):
    for name, content in write_each_format(np.zeros(140_000)).items():
        result = run("eval", formula, f"x={name}", "--unpack-cap", "100K")
        assert (b"--unpack-cap" in result.stderr) == (len(content) < 1e6), name
        assert result.returncode == (len(content) < 1e6)


def test_show_and_wrong_names():
    np.savez("a.npz", height=X, words=["a"])
    with h5py.File("a.h5", "w") as file:
        file["run/height"] = np.float32(X)
        file["words"] = "text"
    Path("t.csv").write_text("city,height,n,odd\nRome,1.5,2,3\nOslo,2,3,x\n")
    saved(x=X)

    def shown(name):
        return [line.split() for line in output("show", name).splitlines()]

    assert shown("a.npz") == [["int64", "(2,3,4)", "height"], ["other", "words"]]
    assert shown("a.h5") == [["float32", "(2,3,4)", "/run/height"], ["other", "()", "/words"]]
    assert shown("x.npy") == [["int64", "(2,3,4)", "x.npy"]]
    assert [line[0] for line in shown("t.csv")] == ["other", "float64", "int64", "other"]
    for name, nearest in [("a.npz", "height"), ("a.h5", "/run/height"), ("t.csv", "height")]:
        assert f"the nearest is '{nearest}'" in refusal("eval", "x", f"x={name}:hieght")
    assert "holds 2 arrays" in refusal("eval", "x", "x=a.npz")
    assert "does not hold numbers" in refusal("eval", "x", "x=a.h5:words")


def test_a_missing_plugin_names_its_package():
    np.savez("a.npz", X)
    result = subprocess.run(
        [shutil.copy(COMMAND, "."), "show", "a.npz"], capture_output=True, check=False
    )
    assert b"libzip-dev" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_leaves_an_hdf5_file_as_it_was(number):
    output("eval", "x", *saved(x=np.ones(2_000_000)), "-o", "x.h5:x")
    before = folder_contents()
    with long_run(target="x.h5:y") as process:
        process.send_signal(number)
        assert process.wait(60) == -number
    assert folder_contents() == before
