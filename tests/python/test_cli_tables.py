"""Text tables as people save them give the clean array, or a message that names the cause."""

import io
from pathlib import Path

import numpy as np
import pytest

from command import assert_same, evaluate, output, refusal, run, saved, scratch_folder  # noqa: F401

NAN = np.nan
CLEAN = [[1.5, -2.0], [1234.125, 4.0]]


def arguments_for(text, column, flags):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ["eval", "x", f"x=t.csv{column}", "--format", "npy", *flags]


def load(text, column="", *flags):
    """The array, and the warnings."""
    result = run(*arguments_for(text, column, flags))
    assert result.returncode == 0, result.stderr
    return np.load(io.BytesIO(result.stdout)), result.stderr.decode()


def assert_loads(text, expected, column="", *flags):
    array, warnings = load(text, column, *flags)
    assert_same(array, expected)
    assert warnings == ""


FORMS = {
    "commas": (",", "1.5,-2\n1234.125,4\n"),
    "no final newline": (",", "1.5,-2\n1234.125,4"),
    "padded": (",", " 1.5 , -2\n1234.125,\t4\xa0\n"),
    "semicolons": (";", "1.5;-2\n1234.125;4\n"),
    "decimal commas": (";", "1,5;-2\n1234,125;4\n"),
    "quoted decimal commas": (",", '"1,5",-2\n"1234,125",4\n'),
    "tabs": ("\t", "1.5\t-2\n1234.125\t4\n"),
    "tabs and decimal commas": ("\t", "1,5\t-2\n1234,125\t4\n"),
    "spaces": (" ", "     1.5  -2\n1234.125 \t 4  \n"),
    "spaces and decimal commas": (" ", "1,5 -2\n1234,125 4\n"),
    "bars": ("|", "1.5|-2\n1234.125|4\n"),
    "quotes": (",", '"1.5","-2"\n"1234.125"," 4"\n'),
    "trailing delimiters": (",", "1.5,-2,\n1234.125,4,\n"),
    "thousands": (",", '1.5,-2\n"1,234.125",4\n'),
    "thousands with points": (";", "1,5;-2\n1.234,125;4\n"),
    "thousands with spaces": (";", "1,5;\u22122\n1\u202f234,125;4\n"),
    "exponents": (",", "+15E-1,-2\n.1234125e4,4\n"),
    "empty rows": (",", "\n1.5,-2\n\n  \n1234.125,4\n,\n\n"),
    "comments": (",", "# made in 2024, by me\n1.5,-2\n  # 7,8\n1234.125,4\n#end\n"),
}


@pytest.mark.parametrize(("delimiter", "text"), FORMS.values(), ids=FORMS)
def test_forms_give_the_clean_array(delimiter, text):
    header = f"a{delimiter}b\n"
    for above in ["", header, f"Results for 2024 so far\n\n{header}"]:
        for start, newline in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r"), ("", "\r\r\n")]:
            assert_loads(start + (above + text).replace("\n", newline), CLEAN)
    assert_loads(header + text, [-2, 4], ":b")


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("1\n2\n", "", [1, 2]),
        ("7", "", [7]),
        ("1,2,3\n", "", [[1, 2, 3]]),
        ("1,5\n2,25\n", "", [[1, 5], [2, 25]]),
        ("n\n9007199254740993\n-007\n", "", [9007199254740993, -7]),
        ("18446744073709551615\n1\n", "", np.uint64([2**64 - 1, 1])),
        ("nan\n-Infinity\n1.234\n", "", [NAN, -np.inf, 1.234]),
        ("TRUE\nfalse\n", "", [True, False]),
        ("(1+2j)\n3\n", "", [1 + 2j, 3]),
        ('"1,5"\n"2,25"\n', "", [1.5, 2.25]),
        ("Sales,,\nNorth,,\n,,\na,b,c\n1,2,3\n", "", [[1, 2, 3]]),
        ("Sales, by region, in euros\na,b\n1,2\n", "", [[1, 2]]),
        ("Only a title\n1.5,2\n", "", [[1.5, 2]]),
        ("sep=;\nprice\n1,5\n", "", [1.5]),
        ('city,price\n"Rome, ""IT""\nEurope",1\n5" pipe,2\n', ":price", [1, 2]),
        ("Room 1,5\nRoom 2,7\n", ":2", [5, 7]),
        ("Room 101 north,5\n", ":2", [5]),
        ("Room 101\t5\n", ":2", [5]),
        ("name size\nA 1.5\n", ":size", [1.5]),
        ("city,price\nA,1\n22,2\nC,3\n", ":2", [1, 2, 3]),
        ("a,b\n1,2.5\n3,4\n", ":1", [1, 3]),
        ("PRICE,n\n1,2\n", ":price", [1]),
        ("n,N\n1,2\n", ":N", [2]),
        ("time: s,größe\n1,2\n", ":time: s", [1]),
        ("name,2020,2021\nA,1,2\n", ":2021", [2]),
        ("# a b\n1 2\n", ":b", [2]),
        ("a\tb\n1,234\t0,5\n", ":a", [1.234]),
        ("1,250;2,500\n", "", [[1.25, 2.5]]),
        ("price\n1,5\n2,25\n", ":price", [1.5, 2.25]),
        ("1.234;1.000,5\n", "", [[1234, 1000.5]]),
        (b"Gr\xf6\xdfe;b\n1;2\n", "", [[1, 2]]),
    ],
)
def test_tables(text, column, expected):
    assert_loads(text, expected, column)


@pytest.mark.parametrize(
    ("text", "column", "expected", "words"),
    [
        ("1,\n3,4\n", "", [[1, NAN], [3, 4]], "line 1, column 2: an empty cell was read as NaN"),
        ("1\t\t3\n", "", [[1, NAN, 3]], "line 1, column 2"),
        ("a\n1\n\n\n4\n\n", "", [1, NAN, NAN, 4], "line 3, column 1: an empty cell"),
        ('a\n\n1\n""\n', "", [NAN, 1, NAN], "(2 in all)"),
        ("a,b\nx,\ny,2\n", ":b", [NAN, 2], "line 2, column 2"),
        ("1,2\n,\n3,4\n", "", [[1, 2], [3, 4]], "line 2, column 1: a row of empty cells"),
        ("id,n\n#1,2\n3,4\n", ":n", [4], "line 2, column 1: a row that starts with #"),
        ("colour,n\n#fff,2\nred,4\n", ":n", [4], "line 2, column 1: a row that starts with #"),
        ("id,2020\n1,5\n", ":2", [2020, 5], "line 1, column 1: a row that may be a header"),
        ("a,b\nx,1\nTotal,1\n", ":b", [1, 1], "line 3, column 1: a row that looks like a total"),
        ("Prices this year\nprice\n1\n", "", [1], "line 1 was taken for a title"),
        ("Year,2024\n\na,b\n1,2\n", "", [[1, 2]], "line 1 was taken for a title"),
    ],
)
def test_what_is_filled_in_or_left_out_gets_a_warning(text, column, expected, words):
    array, warnings = load(text, column)
    assert_same(array, expected)
    assert words in warnings


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("1,2\n3\n4,5\n", "", "line 2, column 2: the row has 1 cell, but line 1 has 2"),
        ("1,2\n3,4,5\n", ":1", "line 2, column 3: the row has 3 cells"),
        ("1\n2,3.5\n4,5.5\n", "", "line 2, column 2"),
        ("a,b\n1,5,2,5\n", "", "line 2, column 3"),
        ("a,b,c\n1,2\n3,4,5\n", "", "line 2, column 3"),
        ('a,b\n"x\ny",1\nz,two\n', ":b", "line 4, column 2: 'two' is not a number"),
        ("1,abc\n3,4\n", "", "line 1, column 2: 'abc'"),
        ("a,b\nx,y\n3,4\n", "", "line 2, column 1: 'x'"),
        ("a,b\nx,oops\ny,4\n", ":2", "line 2, column 2: 'oops'"),
        ("price\nabc\n3\n", "", "line 2, column 1: 'abc'"),
        ("NA\n3\n", "", "line 1, column 1: 'NA'"),
        ("$5\n3\n", "", "line 1, column 1: '$5'"),
        ("1\n#N/A\n3\n", "", "line 2, column 1: '#N/A'"),
        ("1\n(2)\n", "", "'(2)' is not a number"),
        ("1\n0x10\n", "", "'0x10' is not a number"),
        ("1\n1e999\n", "", "too large"),
        ("1\n\x1b[2Jx\n", "", "'?[2Jx'"),
        ('a,b\n1,"1,234"\n', "", "line 2, column 2: '1,234' is ambiguous"),
        ("1.234;5\n", "", "line 1, column 1: '1.234' is ambiguous"),
        ("1,5;1.234\n", "", "line 1, column 2: '1.234' is ambiguous"),
        ("1,5;2.5\n", "", "line 1, column 2: '2.5' does not fit"),
        ("price\n1,5\n2,5\n", "", "line 2, column 1 is ambiguous"),
        ("1,5\n2,05\n", "", "ambiguous"),
        ("1,5\n2\n", "", "--decimal comma"),
        ('a,b\n"x,1\ny,2\n', ":b", "line 2, column 1: a quote is not closed"),
        ('a,b\n"x,1\n"y",2\n', ":b", "line 2, column 1: a quote is not closed"),
        ("a,b\n1,2\n", ":c", "no column 'c': the header has 'a', 'b'"),
        ("1,2\n", ":0", "columns count from 1 to 2"),
        ("a,a\n1,2\n", ":a", "2 columns are named 'a'"),
        ("a,b\n", "", "no numbers"),
        ("", "", "empty"),
        ("1\n".encode("utf-16"), "", "UTF-8"),
    ],
)
def test_refusals_name_the_place_and_the_cause(text, column, words):
    message = refusal(*arguments_for(text, column, []))
    assert "t.csv: " in message
    assert words in message


def test_flags_settle_what_is_ambiguous():
    assert_loads("price\n1,5\n2\n", [1.5, 2], "", "--decimal", "comma")
    assert_loads("price\n1,5\n", [[1, 5]], "", "--delimiter", "comma")
    assert_loads("1.234;5\n", [[1234, 5]], "", "--decimal", "comma")
    assert_loads("1.234;5\n", [[1.234, 5]], "", "--decimal", "point")
    assert_loads("a,b\nkg,m\n1,2\n", [[1, 2]], "", "--skip", "2")


def test_columns_share_standard_input():
    table = b"item,price,count\ntea,1.5,2\ncake,3,1\n"
    assert output("eval", "sum(p*n)", "p=-:price", "n=-:3", input=table) == "6.0\n"


@pytest.mark.parametrize("dtype", ["u1", "i8", "u8", "f2", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_written_numbers_read_back_to_the_same_bits(dtype, name, delimiter):
    x = np.frombuffer(np.random.default_rng(1).bytes(4800), dtype).reshape(-1, 3)
    x = np.where(np.isnan(x), np.zeros_like(x), x)
    output("eval", "x", *saved(x=x), "-o", name)
    assert np.loadtxt(name, dtype, delimiter=delimiter).tobytes() == x.tobytes()
    back = evaluate("x", f"x={name}")
    assert back.tobytes() == x.astype(back.dtype).tobytes()


def test_written_tables_keep_floats_apart_from_integers():
    assert output("eval", "x", "x=[[1.0, -0.0], [nan, 1e20]]", "-o", "-") == "1.0,-0.0\nnan,1e+20\n"
    assert output("eval", "x > 1", "x=[1, 2]", "--format", "csv") == "False\nTrue\n"
