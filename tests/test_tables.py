"""Data tables as people save them, and the rubric entries that pick from them."""

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from grader.model.errors import GradeError
from grader.rubric.data import Expectation, Source, read_data
from grader.rubric.tables import MAX_BYTES, MAX_LINES, read_table

VALUES = [[1.5, -2.0], [30.0, 0.25]]
X, Y = [[1.5, 2.0], [3.0, 5.0], [4.5, 8.0]], [1.0, 0.0, 1.0]
X_TEXT, Y_TEXT = "1.5 2\n3 5\n4.5 8\n", "1\n0\n1\n"
EXAMS = "Exam1,Exam2,Admitted\n1.5,2,1\n3,5,0\n4.5,8,1\n"
INPUTS = {"X": Expectation(2, None, "m"), "y": Expectation(1, [0, 1], "m")}
PAIR = {"X": "data/x.dat", "y": "data/y.dat"}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def table_of(folder, text):
    path = folder / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path)


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("   1.5000000e+00  -2.0000000e+00\n   3.0000000e+01   2.5000000e-01\n", None),
        ("1.5,-2\r\n30,.25", None),
        ("1.5, −2\r+30, 0.25\r", None),
        ("1,5;-2\n30;0,25\n", None),
        ("1,5\t-2\t\n30\t0,25\t\n", None),
        ('"1,5","-2"\n"30","0,25"\n', None),
        ("\ufeffa,b\n1.5,-2\n30,0.25\n", ["a", "b"]),
        ('"a, cm";"b\nkg"\n1.5;-2\n30;0.25\n', ["a, cm", "b kg"]),
        ("1st exam,2nd exam\n1.5,-2\n30,0.25\n", ["1st exam", "2nd exam"]),
        ("Results, 2024\n\na,b,\n1.5,-2,\n,,\n30,0.25,\n\n", ["a", "b"]),
        ("sep=;\na;b\n1,5;-2\n30;0,25\n", ["a", "b"]),
        ("Exam scores\na b\n1.5 -2\n30 0.25\n", ["a", "b"]),
        ("Scores of group 2\n1.5 -2\n30 0.25\n", None),
        ("Scores,\n1.5,-2\n30,0.25\n", None),
        ('% a 5" disk\n# columns: 2\n1.5 -2\n# more\n30 0.25\n', None),
        ("# a,b\n1.5,-2\n30,0.25\n", ["a", "b"]),
        (",a,b\n,1.5,-2\n,30,0.25\n", ["a", "b"]),
        (",a,b\n7,1.5,-2\n3,30,0.25\n", ["a", "b"]),
        (",Unnamed: 0,a,b\n0,0,1.5,-2\n1,1,30,0.25\n", ["a", "b"]),
        ("#,a,b\n1,1.5,-2\n2,30,0.25\n", ["a", "b"]),
        ('"a" "b"\n"1" 1.5 -2\n"2" 30 0.25\n', ["a", "b"]),
        (",0,1\n0,1.5,-2\n1,30,0.25\n", ["0", "1"]),
        ("0,1\n1.5,-2.0\n30.0,0.25\n", ["0", "1"]),
    ],
)
def test_every_way_of_saving_gives_the_same_numbers(tmp_path, text, names):
    table = table_of(tmp_path, text)
    assert (table.names, table.values.tolist()) == (names, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no numbers"),
        ("a,b\n", "no numbers"),
        ("1,2\n".encode("utf-16"), "UTF-8"),
        ("1,2\n3\n4,5\n", "line 2: the row's length is 1"),
        ("1,2,3\n4,5\n6,7\n", "line 1: the row's length is 3"),
        ("a,b,c\n\n1,,3\n4,5,6\n", "line 3: column 2 is empty"),
        ("1.5x,2\n3,4\n", "line 1: column 1 holds `1.5x`"),
        ("oops 2\n3 4\n", "line 1: column 1 holds `oops`"),
        ("1.0x\n0\n1\n", "line 1: column 1 holds `1.0x`"),
        ("NA,NA\n3,4\n", "line 1: column 1 holds `NA`"),
        ("a,b\nx,y\n3,4\n", "line 2: a second row of text"),
        ("1,2\n#N/A,3\n4,5\n", "line 2: column 1 holds `#N/A`"),
        ("1,2\n####,3\n4,5\n", "line 2: column 1 holds `####`"),
        ("name,a\nAda,1\nBo,2\n", "line 2: column 1 holds `Ada`"),
        ("1,2\n3,nan\n", "line 2: column 2 holds `nan`"),
        ("1,2\n3,1e999\n", "not a finite number"),
        ("1,2\n3,1_0\n", "not a finite number"),
        ("1,2\n3,\x1b[2J\n", r"`\\x1b\[2J`"),
        ('1,2\n"3,4\n5,6\n', "line 2: .* quotes"),
        ("1,234;5\n2,500;6\n", "decimals or thousands"),
        ("1.234;5\n2.500;6\n", "decimals or thousands"),
        ("1.5;2.5\n3,5;4.5\n", "line 2: .* mixes commas and points"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 1: the header names 2 columns but the rows have 4"),
        ("height\n1,5\n2,25\n", "one column with decimal commas"),
        ("0,1,2\n5,6,7\n", "line 1: .* pandas"),
        ("0\n1.0\n0.0\n", "line 1: .* pandas"),
        (",a,b\n0.5,1,2\n0.7,3,4\n", "column 1 has no name"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(GradeError, match=rf"table\.csv.*{message}"):
        table_of(tmp_path, text)


SALES = [[12.5, 3], [20.25, 8], [7.5, 4], [31.0, 6]]
NAMED = "name,a,b\nAda,12.5,3\nBo,20.25,8\nCy,7.5,4\nDi,31,6\n"
PLAIN = "a,b\n12.5,3\n20.25,8\n7.5,4\n31,6\n"
INDEXED = ",a,b\n0,12.5,3\n1,20.25,8\n2,7.5,4\n3,31,6\n"


def sales_from(folder, text, **options):
    (folder / "t.csv").write_text(text, "utf-8")
    source = Source("t.csv", columns=("a", "b"), **options)
    return read_data({"X": source}, INPUTS, folder).arrays["X"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        NAMED + "Total,71.25,21",
        NAMED + ",,\nGrand Total:,71.25,21\nMean,17.81,5.25\n",
        NAMED + "Mean,17.8,5.3",
        NAMED + "Total,,21",
        NAMED + "Total,71.25,",
        NAMED.replace("Ada", "合计,71.25,21\nAda"),
        NAMED.replace(",", ";").replace(".", ",") + "Summe;71,25;21",
        INDEXED + "Yhteensä,71.25,21",
        INDEXED + ",71.25,21",
        INDEXED + "count,4,4\nmean,17.8125,5.25\nstd,10.24,2.22\nmin,7.5,3\nmax,31,8",
        PLAIN + "Razem,21",
        PLAIN + "71.25,21,<- all of them",
        PLAIN.replace(",", " ") + "In all: 71.25 21",
    ],
)
def test_a_row_that_plainly_sums_up_the_others_is_left_out(tmp_path, text):
    assert sales_from(tmp_path, text) == SALES


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (NAMED + "Yhteensä,71.25,21", 6),
        (NAMED + ",71.25,21", 6),
        (NAMED + "Keskiarvo,17.8125,5.25", 6),
        (NAMED + "Total,99,99", 6),
        (PLAIN + "71.25,21", 6),
        (PLAIN + "71.25,21\n17.8125,5.25", 6),
        (PLAIN.replace("12.5", "71.25,21\n12.5"), 2),
        (INDEXED + "4,71.25,21", 6),
        (NAMED + "Osa,71.25,21\nEd,1,2\nFay,2,2\nOsa,3,4", 6),
    ],
)
def test_a_row_that_may_sum_up_the_others_is_asked_about(tmp_path, text, line):
    with pytest.raises(GradeError, match=rf"line {line}: .* total .* remove it .*all_rows"):
        sales_from(tmp_path, text)
    assert len(sales_from(tmp_path, text, all_rows=True)) == len(text.splitlines()) - 1


def test_a_column_that_is_not_read_may_end_a_row_with_a_gap(tmp_path):
    assert sales_from(tmp_path, "a,b,note\n12.5,3,x\n20.25,8,\n7.5,4,y\n31,6,z") == SALES


def test_ordinary_data_is_not_taken_for_a_total(tmp_path):
    generator = np.random.default_rng(0)
    for _ in range(300):
        shape = generator.integers(3, 30), generator.integers(1, 4)
        values = generator.normal(generator.choice([0, 3]), 2, shape).round(generator.integers(3))
        text = "\n".join(" ".join(map(str, row)) for row in values)
        assert table_of(tmp_path, text).values.tolist() == values.tolist()


def test_labels_may_start_with_zero(tmp_path):
    assert table_of(tmp_path, "0\n1\n0\n").values.tolist() == [[0], [1], [0]]


def test_limits_are_named(tmp_path):
    with pytest.raises(GradeError, match="16 MiB"):
        table_of(tmp_path, b"1" * (MAX_BYTES + 1))
    with pytest.raises(GradeError, match="500,000 lines"):
        table_of(tmp_path, "1\n" * (MAX_LINES + 1))


@seeded
@given(
    values=arrays(
        float,
        st.tuples(st.integers(1, 5), st.integers(2, 4)),
        elements=st.floats(allow_nan=False, allow_infinity=False),
    ),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    header=st.booleans(),
)
def test_any_numbers_come_back_exactly(tmp_path_factory, values, marks, header):
    separator, decimal = marks
    rows = [[f"{value:.17e}".replace(".", decimal) for value in row] for row in values]
    names = [f"x{column}" for column in range(values.shape[1])] if header else None
    text = "\n".join(separator.join(row) for row in [names or [], *rows])
    table = table_of(tmp_path_factory.getbasetemp(), text)
    assert (table.names, table.values.tolist()) == (names, values.tolist())


@seeded
@given(st.text('012.,;\t \n\n"#-ea\0', max_size=25))
def test_any_text_is_a_table_or_a_message(tmp_path_factory, text):
    try:
        table = table_of(tmp_path_factory.getbasetemp(), text)
    except GradeError as error:
        assert ", line " in str(error)
    else:
        assert table.values.ndim == 2 and table.values.size and np.isfinite(table.values).all()


@pytest.mark.parametrize(
    "sources",
    [
        {"X": "e.csv", "y": Source("e.csv", column="last")},
        {"X": "e.csv", "y": Source("e.csv", column="ADMITTED")},
        {"X": Source("e.csv", columns=("first", "exam2")), "y": Source("e.csv", column=3)},
        {"X": "e.csv", "y": "e.csv"},
    ],
)
def test_entries_share_a_file(tmp_path, sources):
    data = read_data(sources, INPUTS, write(tmp_path, {"e.csv": EXAMS}), None)
    assert {name: array.tolist() for name, array in data.arrays.items()} == {"X": X, "y": Y}
    assert set(data.files.values()) == {tmp_path / "e.csv"}


def test_ones_are_added_after_standardizing(tmp_path):
    sources = {"X": Source("x.dat", standardize=True, ones=True)}
    data = read_data(sources, INPUTS, write(tmp_path, {"x.dat": X_TEXT}), None)
    z = 1.5**0.5
    np.testing.assert_allclose(data.arrays["X"], [[1, -z, -z], [1, 0, 0], [1, z, z]], atol=1e-12)


@pytest.mark.parametrize(
    ("text", "sources", "message"),
    [
        (EXAMS, {"y": Source("e.csv", column="admited")}, "Did you mean `Admitted`"),
        (EXAMS, {"y": Source("e.csv", column=0)}, "from 1 to 3"),
        (EXAMS, {"y": Source("e.csv", column=2)}, "only 0 and 1, but column `Exam2` has 2"),
        (EXAMS, {"y": Source("e.csv", columns=(1, 3))}, "is a vector"),
        (EXAMS, {"X": "other.csv"}, "Cannot read .*other.csv"),
        (X_TEXT, {"y": Source("e.csv", column="label")}, "no header"),
        (Y_TEXT, {"X": "e.csv", "y": "e.csv"}, "no column is left for `X`"),
        ("a,A\n1,0\n", {"y": Source("e.csv", column="a")}, "more than one column"),
        ("0.1 2\n0.1 3\n0.1 4\n", {"X": Source("e.csv", standardize=True)}, "1 is constant"),
        ("1 2\n1 3\n", {"X": Source("e.csv", ones=True)}, "all ones"),
        ("ID,a\n17,2\n12,3\n", {"X": "e.csv"}, "number the rows"),
        ("0 5.5\n1 2\n2 2\n3 7\n4 1\n", {"X": "e.csv"}, "number the rows"),
    ],
)
def test_an_entry_that_does_not_fit_its_table_is_refused(tmp_path, text, sources, message):
    with pytest.raises(GradeError, match=message):
        read_data(sources, INPUTS, write(tmp_path, {"e.csv": text}), None)


@pytest.mark.parametrize("fields", [{"column": 1, "columns": [2]}, {"columns": []}])
def test_a_malformed_entry_fails_validation(fields):
    with pytest.raises(msgspec.ValidationError, match="columns"):
        msgspec.convert({"file": "e.csv", **fields}, Source)


@pytest.mark.parametrize(
    "files",
    [
        {"x.dat": X_TEXT, "y.dat": Y_TEXT, "x.csv": "9 9\n"},
        {"X.TXT": X_TEXT, "y.csv": "1,0,1\n", "max.csv": "9 9\n"},
        {"ex4x.dat": X_TEXT, "ex4y.dat": Y_TEXT, "._ex4x.dat": ""},
        {"x.csv": X_TEXT, "y.csv": "id,label\n7,1\n8,0\n9,1\n"},
        {"exams.csv": EXAMS, "README.txt": "Three students."},
        {"all.txt": "1 1.5 2\n0 3 5\n1 4.5 8\n"},
        {"points.csv": "x,y,Class\n1.5,2,1\n3,5,0\n4.5,8,1\n"},
    ],
)
def test_another_folder_stands_in_for_the_rubrics_data(tmp_path, files):
    data = read_data(PAIR, INPUTS, tmp_path / "unused", write(tmp_path, files))
    assert (data.arrays["X"].tolist(), data.arrays["y"].tolist()) == (X, Y)


def test_a_header_settles_which_column_holds_the_labels(tmp_path):
    write(tmp_path, {"table": "smoker,Target\n0,1\n1,1\n1,0\n"})
    assert read_data(PAIR, INPUTS, tmp_path, tmp_path / "table").arrays["y"].tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "nothing that stands for x.dat"),
        ({"x.dat": "1.5 0\n2.5 1\n"}, "nothing that stands for y.dat"),
        ({"ax.dat": X_TEXT, "bx.dat": X_TEXT, "y.dat": Y_TEXT}, "ax.dat, bx.dat"),
        ({"x.dat": X_TEXT, "y.dat": "1\n0\n"}, "`X` has 3 .* `y` has 2"),
        ({"x.dat": X_TEXT, "y.dat": "1\n-1\n1\n"}, "has -1 in data row 2"),
        ({"all.csv": "1,2.5,0\n0,3.5,1\n"}, "any of column 1, column 3"),
        ({"all.csv": X_TEXT}, "no column of 0 and 1"),
    ],
)
def test_a_doubtful_folder_is_refused(tmp_path, files, message):
    with pytest.raises(GradeError, match=message):
        read_data(PAIR, INPUTS, tmp_path, write(tmp_path, files))


def test_columns_that_no_entry_names_may_hold_text(tmp_path):
    text = 'Name,Exam1,Note,Exam2,Admitted\n"Li, A.",1.5,,2,1\nBo,3,n/a,5,0\nCy,4.5,late,8,1\n'
    write(tmp_path, {"t.csv": text})
    sources = {"X": Source("t.csv", columns=("exam1", "Exam2")), "y": Source("t.csv", "Admitted")}
    arrays = read_data(sources, INPUTS, tmp_path).arrays
    assert (arrays["X"].tolist(), arrays["y"].tolist()) == (X, Y)
    with pytest.raises(GradeError, match="line 2: column 1 holds `Li, A"):
        read_data(sources | {"X": "t.csv"}, INPUTS, tmp_path)
