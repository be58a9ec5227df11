"""Text tables as people save them give the clean array, or a message that names the cause."""

import io
import re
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
        ("1,5\n2,25\n", ":2", [5, 25]),
        ("1,5\n2,-25\n", "", [[1, 5], [2, -25]]),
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
        ("Prices this year\nprice\n1\n", "", [1]),
        ("Year,2024\n\na,b\n1,2\n", "", [[1, 2]]),
        ("prix\tqte\n1 234,50\t5\n2 345,75\t6\n", "", [[1234.5, 5], [2345.75, 6]]),
        ("1 234,50\t5\n2 345,75\t6\n", "", [[1234.5, 5], [2345.75, 6]]),
        ('"Best" results\nx,y\n10,25\n31,40\n', "", [[10, 25], [31, 40]]),
        ('"Best results\nx,y\n10,25\n31,40\n', "", [[10, 25], [31, 40]]),
        ("1 100\n2 200\n", "", [[1, 100], [2, 200]]),
        ("255,128,100\n", "", [[255, 128, 100]]),
        ("id,2020\n1,5\n", ":2", [5]),
        (",2019,2020\nA,1.5,2\nB,3.5,4\n", "", [[1.5, 2], [3.5, 4]]),
        ('"2019","2020"\n1.5,2\n', "", [[1.5, 2]]),
        ("A,2019,2020\nB,2021,2022\n", ":2", [2019, 2021]),
        ("Na,K\n1,2\n", "", [[1, 2]]),
        ("Na\n1\n", "", [1]),
        ("Report for 2024\n\n85\n563\n", "", [85, 563]),
        ("Sales, north\n1.5,2,3\n", "", [[1.5, 2, 3]]),
        ("1117,New York\n6,Room 12\n56,New York\n", ":1", [1117, 6, 56]),
        ("705\t5.527\n662\t1.047\n", "", [[705, 5.527], [662, 1.047]]),
        ("name,v\nAl,1\nMax,2\n", ":v", [1, 2]),
        ("name,v\nA,1\nB,2\nC,3\nD,6\n", ":v", [1, 2, 3, 6]),
        ("film,v\nUp,1\nHer,5\nTotal Recall,2\n", ":v", [1, 5, 2]),
        ("name,v\nRoom #5,1\nApt # 7,2\n", ":v", [1, 2]),
        ("day,v\n2024-01-01,1\n########,2\n", ":v", [1, 2]),
        ("a,b,c\n1,2,3\n4,5\n", ":a,b", [[1, 2], [4, 5]]),
        ("a,b,c\n1,2\n4,5,6\n", ":2", [2, 5]),
        ("  a   b  c\n1.5 2.5  3\n  4   5\n", ":b", [2.5, 5]),
        ('"size, cm",n,size\n1,2,3\n', ":size, cm", [1]),
        ('"size, cm",n,size\n1,2,3\n', ":n,size, cm,size,1", [[2, 1, 3, 1]]),
        ("a,b\n9007199254740993,0.5\n", ":a", [2**53 + 1]),
        ("a;b\n1.234;x\n1.000,5;y\n", ":a", [1234, 1000.5]),
        ('v\n"$1,250.00"\n($80.50)\n-$5\n"$1,250"\n', "", [1250, -80.5, -5, 1250]),
        ("v;n\n1.250,00 €;1\n-5 €;2\n80,50-;3\n", ":v", [1250, -5, -80.5]),
        ('v\n"₹12,34,567.50"\n', "", [1234567.5]),
        ("v\n12.5%\n-7 %\n(0.07%)\n1e2%\n", "", [0.125, -0.07, -0.0007, 1]),
        ("v\n(80.50)\n(2)\n", "", [-80.5, -2]),
        ("1.5D+03 2.0d-1\n", "", [[1500, 0.2]]),
        ("a,b,c\n(1),(2),(3)\n4,5,6\n", "", [[4, 5, 6]]),
        ("temp\ndegC\n3\n", "", [3]),
        ("Station,44013\nLat,42.3\n\ntime,temp\n12:00,5.1\n", ":2", [5.1]),
        ("unit,scale\nV,0.5\nA,0.25\n\ntime,x,y\n1,2,3\n", ":y", [3]),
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
        ('a\n\n1\n""\n', ":a", [NAN, 1, NAN], "(2 in all)"),
        ("a,b\nx,\ny,2\n", ":b", [NAN, 2], "line 2, column 2"),
        ("a,b\n1,2\n,\n3,4\n", "", [[1, 2], [3, 4]], "line 3, column 1: a row of empty cells"),
        ("NA\n3\n", "", [NAN, 3], "line 1, column 1: a missing value was read as NaN"),
        ("a,b\n--,--\n1,2\n", "", [[NAN, NAN], [1, 2]], "(2 in all)"),
        ("a\n---\n1\n---\n", "", [NAN, 1, NAN], "(2 in all)"),
        ("a,b\nx,1\nUnited Arab Emirates,\n", ":b", [1, NAN], "line 3"),
        ("a,b\nx,1\nTotal,1\n", ":b", [1], "line 3, column 1: a total of the rows above"),
        ("a;b;c\n1;x;0,1\n2;y;0,2\n;SUMME;0,3\n", ":c", [0.1, 0.2], "a total"),
        ("a,b\n1,2\n3,4\nAll,6\n\nSource: us\n", "", [[1, 2], [3, 4]], "a total"),
        ("a,b\nx,1\ny,2\nTotal sales,3\n", ":2", [1, 2], "a total"),
        (",a,b\n0,1.5,2\n1,3,4\n", "", [[1.5, 2], [3, 4]], "numbers the rows"),
        (",0,1\n0,1.5,2\n1,3,4\n", ":1", [2, 4], "its name, not its place"),
    ],
)
def test_what_is_filled_in_or_left_out_gets_a_warning(text, column, expected, words):
    array, warnings = load(text, column)
    assert_same(array, expected)
    assert words in warnings


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("1,2.5\n3\n4,5\n", "", "line 2, column 2: the row has 1 cell, but line 1 has 2"),
        ("1,2\n3,4,5\n", ":1", "line 2, column 3: the row has 3 cells"),
        ("1\n2,3.5\n4,5.5\n", "", "line 2, column 2"),
        ("a,b\n1,5,2,5\n", "", "line 2, column 3"),
        ("a,b,c\n1,2\n3,4,5\n", "", "line 2, column 3"),
        ('a,b\n"x\ny",1\nz,two\n', ":b", "line 4, column 2: 'two' is not a number"),
        ("1,abc\n3,4\n", "", "'1,abc' may be names or data"),
        ("a,b\nERR,ERR\n3,4\n", "", "line 2, column 1: 'ERR'"),
        ("a,b\nx,oops\ny,4\n", ":2", "line 2, column 2: 'oops'"),
        ("price\nabc\n3\n", "", "line 2, column 1: 'abc'"),
        ("1\n########\n3\n", "", "line 2, column 1: '########' is not a number"),
        ("a,b\n########,1\n3,4\n", ":a", "line 2, column 1: '########'"),
        ("t,a,b\n12:00,ERR,FAIL\n12:01,3,4\n", ":a", "line 2, column 2: 'ERR'"),
        ("v\n$5\n€6\n", "", "line 3, column 1: the column mixes currencies"),
        ("name,v\nAl,1\nBo\n", ":v", "line 3, column 2: the row has 1 cell"),
        ("name,v\nAl\nBo,1\n", ":v", "line 2, column 2: the row has 1 cell"),
        ("a,b\n1,2\nsee below\n3,4\n", ":a", "line 3, column 2: the row has 1 cell"),
        ("a,b\n1,2\na,b\n3,4\n5,6\n", ":a", "line 3, column 1: 'a'"),
        ("a,b\n1,2\nc,d\n3,4\n5,6\n", ":1", "line 2 looks like data"),
        ("a b c\n1 2 3\n4   6\n", ":b", "do not line up"),
        ("a,b,c\n1.5,2.5,3\n1.5,2", ":b", "the file ends in the middle"),
        ("k,v\nA,1\nB,2\n\nx,y,z\n1,2,3\n4,5,6\n", ":2", "two tables"),
        ("a,b\nx,1\ny,2\nSubtotal,3\nz,4\n", ":b", "line 4 is a total"),
        ("a,b\nAll,3\nx,1\ny,2\n", ":b", "line 2 is a total"),
        ("a,b\n9007199254740993,0.5\n", "", "float64(x)"),
        ("1\n0x10\n", "", "'0x10' is not a number"),
        ("1\n1e999\n", "", "too large"),
        ("1\n\x1b[2Jx\n", "", "'?[2Jx'"),
        ('a,b\n1,"1,234"\n', "", "line 2, column 2: '1,234' is ambiguous"),
        ("1.234;5\n", "", "line 1, column 1: '1.234' is ambiguous"),
        ("1,5;1.234\n", "", "line 1, column 2: '1.234' is ambiguous"),
        ("1,5;2.5\n", "", "line 1, column 2: '2.5' does not fit"),
        ("price\n1,5\n2,5\n", "", "line 2 is ambiguous"),
        ("1,5\n2,05\n", "", "ambiguous"),
        ("1,5\n2\n", "", "--decimal comma"),
        ('a,b\n"x,1\ny,2\n', ":b", "line 2, column 1: a quote is not closed"),
        ('a,b\n"x,1\n"y",2\n', ":b", "line 2, column 1: a quote is not closed"),
        ("a,b\n1,2\n", ":c", "no column 'c': the header has 'a', 'b'"),
        ("1,2.5\n", ":0", "columns count from 1 to 2"),
        ("a,a\n1,2\n", ":a", "2 columns are named 'a'"),
        ("a,b\n", "", "no numbers"),
        ("", "", "empty"),
        ("1\n".encode("utf-16"), "", "UTF-8"),
    ],
)
def test_refusals_name_the_place_and_the_cause(text, column, words):
    message = refusal(*arguments_for(text, column, []))
    assert "t.csv: " in message or "float64" in words
    assert words in message


AMBIGUOUS = [
    ("1,5\n2,5\n", "", {"--decimal comma": [1.5, 2.5], "--delimiter comma": [[1, 5], [2, 5]]}),
    ("price\n1,5\n", "", {"--decimal comma": [1.5], "--delimiter comma": [[1, 5]]}),
    ("price\n2\n1,5\n", "", {"--decimal comma": [2, 1.5]}),
    ("1,234.5\n2,345.5\n", "", {"--delimiter none --decimal point": [1234.5, 2345.5]}),
    ("n\n1 234\n999\n", "", {"--delimiter none": [1234, 999]}),
    ("1.234;5\n", "", {"--decimal comma": [[1234, 5]], "--decimal point": [[1.234, 5]]}),
    ("1,234;1\n999;2\n", ":1", {"--decimal comma": [1.234, 999], "--decimal point": [1234, 999]}),
    ("1.234\t1\n999\t2\n", ":1", {"--decimal comma": [1234, 999], "--decimal point": [1.234, 999]}),
    (
        "land,2019,2020\nA,1.5,2\nB,3.5,4\n",
        ":2",
        {"--header": [1.5, 3.5], "--no-header": [2019, 1.5, 3.5]},
    ),
    ("0,1,2\n4,5,6\n", "", {"--header": [[4, 5, 6]], "--no-header": [[0, 1, 2], [4, 5, 6]]}),
    ("Sex,men,all\nland,2019,2020\nA,1,2\n", ":3", {"--header": [2]}),
    ("nm,400,500,600\nA,0.1,0.2,0.3\n", ":2", {"--header": [0.1], "--no-header": [400, 0.1]}),
    ("a,b\nx,1\ny,2\nTotal,1.5\n", ":b", {"--footer 1": [1, 2], "--footer 0": [1, 2, 1.5]}),
    ("a,b\n1,1\n2,3\nTotal,4\nMean,2\nSource: us\n", ":b", {"--footer 3": [1, 3]}),
    ("a,b\n1,1\n2,3\n3,5\n,9\n", ":b", {"--footer 1": [1, 3, 5], "--footer 0": [1, 3, 5, 9]}),
    (
        "name,v\nAl,1\n# of users,5\nBo,2\n",
        ":v",
        {"--comments keep": [1, 5, 2], "--comments skip": [1, 2]},
    ),
    ("day;v\n2.1.2024;5\n3.1.2024;6\nKontostand;90\n", ":v", {"--footer 1": [5, 6]}),
    ("id,n\n#1,2\n3,4\n", ":n", {"--comments keep": [2, 4], "--comments skip": [4]}),
    ("colour,n\n#fff,2\n#000,4\n", ":n", {"--comments keep": [2, 4]}),
    ("unit,1\nscale,2\n\nname,v\nAl,333\n", ":2", {"--skip 3": [333]}),
    ("größe\n1\n".encode("utf-16"), ":größe", {"--encoding utf-16": [1]}),
]


@pytest.mark.parametrize(("text", "column", "cures"), AMBIGUOUS)
def test_an_ambiguous_table_asks_for_an_option_that_cures_it(text, column, cures):
    message = refusal(*arguments_for(text, column, []))
    for flags, expected in cures.items():
        assert flags in message
        assert_loads(text, expected, column, *flags.split())


def test_a_skipped_header_still_shows_that_there_are_two_columns():
    assert_loads("a,b\nkg,m\n1,2\n", [[1, 2]], "", "--skip", "2")


def test_missing_marks_get_one_warning():
    marks = [
        "NA",
        "n/a",
        "#N/A",
        "#div/0!",
        "NULL",
        "None",
        "<na>",
        "-1.#IND",
        "***",
        "-",
        "—",
        ".",
    ]
    marks += ["MM", "-9999", "-9999.0"]
    text = "a,b\n" + "".join(f"{mark},{mark}\n" for mark in [*marks, 7])
    array, warnings = load(text, "", "--missing", "-9999", "--missing", "mm")
    assert_same(array, [[NAN, NAN]] * len(marks) + [[7, 7]])
    assert warnings.count("\n") == 1
    assert f"({2 * len(marks)} in all)" in warnings


def test_rows_of_two_files_do_not_slip():
    Path("a.csv").write_text("n,v\nx,1\n,\nz,3\n")
    Path("b.csv").write_text("n,v\n,\ny,20\nz,30\n")
    Path("c.csv").write_text("n,v\nx,10\ny,20\nz,30\n")
    both = ["a=a.csv:v", "b=b.csv:v"]
    for formula in ["a + b", "sum(2*a * float64(b))", "a[:] = b"]:
        assert "--empty-rows keep" in refusal("eval", formula, *both)
    assert "--empty-rows keep" in refusal("eval", "a + c", "a=a.csv:v", "c=c.csv:v")
    assert output("eval", "a + b", *both, "--empty-rows", "skip") == "[21 33]\n"
    assert run("eval", "a + b", *both, "--empty-rows", "keep").stdout == b"[nan nan 33.]\n"
    assert run("eval", "a + sum(b)", *both).stdout == b"[51 53]\n"
    Path("b.csv").write_text("n,v\nx,10\n,\nz,30\n")
    assert run("eval", "a + b", *both).stdout == b"[11 33]\n"


NIST = """NIST/ITL StRD
Dataset Name:  Sample (Sample.dat)

File Format:   ASCII
               Certified Values  (lines 31 to 46)
               Data              (lines 61 to 63)

Reference:     Somebody, A. (1979), pp. 12, 14.

Data:          1 Response Variable (y)
               1 Predictor Variable (x)
               3 Observations

Model:         y = B0 + B1*x + e

        Start 1     Start 2           Parameter     Standard Deviation
  b1 =   500         250           2.3894212918E+02  2.7070075241E+00
  b2 =     0.0001      0.0005      5.5015643181E-04  7.2668688436E-06

Residual Sum of Squares:                    1.2455138894E-01
Degrees of Freedom:                                12

Data:   y               x
      10.07E0      77.6E0
      14.73E0     114.9E0
      17.94E0     141.1E0
"""


def test_a_long_preamble():
    assert_loads(NIST, [[10.07, 77.6], [14.73, 114.9], [17.94, 141.1]])
    assert_loads(NIST, [77.6, 114.9, 141.1], ":x")
    assert_loads(NIST[: NIST.rindex("Data:")] + "Data: Y\n---------\n  7\n  8\n", [7, 8], ":Y")
    lines = "".join(f"Sensor {i} was calibrated in 2020\n" for i in range(3000))
    assert_loads(lines + "a,b\n1,2\n", [[1, 2]])


NAMES, ROWS = ["day", "height", "weight"], [["Mon", 1.5, 60], ["Tue", -1.75, 72], ["Wed", 2, 81]]
DATED = [[f"2024-03-0{i + 1}", *row[1:]] for i, row in enumerate(ROWS)]
# A string is a line as it stands, and a list is a row.
KINDS = {
    "clean": [NAMES, *ROWS],
    "units": [NAMES, ["name", "m", "kg"], *ROWS],
    "logger": [
        ["TOA5", "site", "CR1000", "7", "v2"],
        NAMES,
        ["TS", "m", "kg"],
        ["RN", "Avg", "Smp"],
        *DATED,
    ],
    "note under the names": [NAMES, "(measured at noon on 3 days)", *ROWS],
    "rule": [NAMES, ["-----", "------", "------"], *ROWS],
    "commented names": ["# Buoy 7", ["#day", "height", "weight"], *ROWS],
    "commented units": [["#day", "height", "weight"], ["#d", "m", "kg"], *DATED],
    "preamble": ["Survey of 2024", "", ["Site:", 12], ["Rate:", 0.5], "", NAMES, *ROWS],
    "pandas": [["", *NAMES[1:]], *ROWS],
    "footer": [NAMES, *ROWS, "", "Source: the survey of 2024", "1) figures are provisional"],
    "close footer": [NAMES, *DATED, "Downloaded on 3 May 2024"],
    "control-Z": [NAMES, *ROWS, "\x1a"],
    "comments at the ends": [NAMES, [*ROWS[0], "# first, of 3"], ROWS[1], [*ROWS[2], "# last"]],
    "short rows": [[*NAMES, "remark"], [*ROWS[0], "windy"], *ROWS[1:]],
    "total": [NAMES, *ROWS, ["Total", 1.75, 213]],
    "R": [NAMES[1:], *ROWS],
}


def save_as(lines, delimiter, quoted, case):
    def cell(value):
        if not isinstance(value, str):
            return str(value).replace(".", "," if delimiter == ";" else ".")
        return f'"{case(value)}"' if quoted and value[:1] not in "#-" else case(value)

    def row(cells):
        if str(cells[-1]).startswith("# "):
            return f"{row(cells[:-1])} {cells[-1]}"
        return delimiter.join(map(cell, cells))

    return [case(line) if isinstance(line, str) else row(line) for line in lines]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_however_it_is_saved(kind):
    random = np.random.default_rng(list(KINDS).index(kind))
    for delimiter in ",;\t| ":
        for quoted in [False, True]:
            case = random.choice([str, str.upper, str.title])
            ending = random.choice(["\n", "\r\n", "\r"])
            text = ending.join(save_as(KINDS[kind], delimiter, quoted, case)) + ending
            for columns in [":height,weight", ":2,3"]:
                array, warnings = load(text, columns)
                assert array.tolist() == [row[1:] for row in ROWS], (text, columns)
                assert bool(warnings) == (kind == "total")


def test_the_tables_of_r():
    assert_loads('"a" "b"\n"x" 1.5 2\n"y" 3 4\n', [[1.5, 2], [3, 4]])
    assert_loads('"a"\n"1" 1.5\n"2" 3\n', [1.5, 3], ":a")
    assert_loads("a b\n1 1.5 2\n2 3 4\n", [1.5, 3], ":a")


def test_what_only_shows_far_into_a_long_table():
    rows = "1.250;2;\n" * 30_000
    array, _ = load(f"{rows}1.000,5;2;3\n{rows}")
    assert_same(array[[0, 30_000]], [[1250, 2, NAN], [1000.5, 2, 3]])
    text = "n,v\r\n" + '"two\r\nlines",2\r\n' * 30_000 + "Total,60000\r\n\r\nSource: us\r\n"
    assert_same(load(text, ":v")[0], np.full(30_000, 2))
    assert "line 60004" in refusal(*arguments_for(text + "x,3\n", ":v", [])).replace(
        "60005", "60004"
    )


def test_a_cell_of_a_million_hash_signs():
    assert_loads("a,b\nx" + "#" * 10**6 + ",2\n", [2], ":b")


def test_a_long_pipe_is_read_through_a_temporary_file():
    table = b"note,v\n" + (b"x" * 1000 + b",2\n") * 20_000
    assert output("eval", "sum(v)", "v=-:v", input=table) == "40000\n"
    assert "/no/such" in refusal("eval", "v", "v=-:v", input=table, env={"TMPDIR": "/no/such"})


def test_explain_shows_the_layout():
    Path("t.csv").write_text("Survey\nday;v\nname;kg\nMon;1,5\nTue;2\n\nSource: us\n")
    assert output("explain", "v", "v=t.csv:v").startswith(
        "Table t.csv\n  delimiter  semicolon\n  decimal    comma\n  names      line 2\n"
        "  data       2 rows from line 4\n  left out   1 line above the table\n"
        "  left out   1 line under the names\n  left out   1 line below the data\n"
        "  column 1   day: text\n  column 2   v: numbers\n"
    )


def test_a_table_is_parsed_once():
    Path("t.csv").write_text("a,b\nx,1\ny,2\nTotal,3\n")
    assert run("eval", "p + q", "p=t.csv:b", "q=./t.csv:2").stderr.count(b"\n") == 1


def test_a_written_header_stays_text():
    names = '=1+1,@x,"a, ""b""",2020,-,plain'
    output("eval", "x", "x=[[1, 2, 3, 4, 5, 6]]", "--names", names, "-o", "out.csv")
    assert Path("out.csv").read_text() == (
        '"\'=1+1","\'@x","a, ""b""","2020","\'-",plain\n1,2,3,4,5,6\n'
    )
    assert_same(evaluate("x", 'x=out.csv:=1+1,a, "b",2020'), [[1, 3, 4]])
    assert "2 columns" in refusal("eval", "x", "x=[[1, 2]]", "--names", "a")
    assert ".npy" in refusal("eval", "x", "x=[1]", "--names", "a", "-o", "x.npy")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@pytest.mark.parametrize(
    "x", [[[1, 5], [2, 5]], [[0, 1, 2], [3, 4, 5]], [[2019, 2020], [1, 2]], [[1, 234, 567]]]
)
def test_written_integers_are_not_ambiguous(x, name):
    for names in [[], ["--names", ",".join(map(str, range(len(x[0]))))]]:
        output("eval", "x", f"x={x}", "-o", name, *names)
        assert_same(evaluate("x", f"x={name}"), x)
        delimiter = "," if name == "out.csv" else "\t"
        assert_same(
            np.loadtxt(name, int, delimiter=delimiter, skiprows=len(names) // 2, ndmin=2), x
        )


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


@pytest.mark.parametrize("title", ["Rainfall", "Daily rainfall"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r\r\n"])
def test_a_short_title_over_one_column_is_not_taken_for_a_name_and_a_gap(title, newline):
    text = f"{title}\n\n1.5\n2.5\n".replace("\n", newline)
    message = refusal(*arguments_for(text, "", []))
    skipped = re.search(r"give --skip (\d) for a title, or --header", message)[1]
    assert_loads(text, [1.5, 2.5], "", "--skip", skipped)
    assert_same(load(text, "", "--header")[0], [NAN, 1.5, 2.5])
    assert_same(load(text, f":{title}")[0], [NAN, 1.5, 2.5])
    assert_loads(f"{title}\n\nmm\n1.5\n2.5\n".replace("\n", newline), [1.5, 2.5])
