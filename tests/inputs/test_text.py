"""Delimited text as people and tools save it: the clean file's result, or a message with the cause."""

import gzip
import re

import pytest

from widefold import InputError

MATRIX = "gene,a,b,c,d\ng1,1.5,2,3,4\ng2,5,-6.25,7,8\ng3,9,10,11,1200.5\n"
SHEET = "sample,y\na,T\nb,N\nc,T\nd,N\n"
CLEAN = ["a", "b", "c", "d"], ["g1", "g2", "g3"], [[1.5, 5, 9], [2, -6.25, 10], [3, 7, 11], [4, 8, 1200.5]]


def cells(text, change, separator=","):
    """`change` gets each row's number and cells."""
    rows = (change(number, line.split(",")) for number, line in enumerate(text.splitlines()))
    return "".join(separator.join(row) + "\n" for row in rows)


def inserted(text, at, *column):
    return cells(text, lambda number, row: [*row[:at], column[number], *row[at:]])


def transposed(text):
    return "".join(",".join(row) + "\n" for row in zip(*(r.split(",") for r in text.split()), strict=True))


SAVED_AS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "bars": lambda text: text.replace(",", "|"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: cells(text, lambda _, r: [f'"{c}"'.replace(".", ",") for c in r]),
    "padded": lambda text: text.replace(",", " , "),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no last line end": str.strip,
    "comments": lambda text: f'# made by x, y, "z\n#\n#a,b,c,d,e,f,g\n{text}# the end\n',
    "title": lambda text: f"Study 7\n\n{text}",
    "title with a comma": lambda text: f"Study 7, final\n{text}",
    "title with three commas": lambda text: f"Study 7, final, checked, 2024\n{text}",
    "title with four commas": lambda text: f"Study 7, final, checked, signed, 2024\n{text}",
    "title with a tight comma": lambda text: f"Exported,today\n{text}",
    "padded title": lambda text: f"Study 7,,,,\n,,,,\n{text}",
    "separator line": lambda text: f"sep=,\n{text}",
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "trailing separator on the header": lambda text: text.replace("\n", ",\n", 1),
    "trailing separator on the rows": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "margin": lambda text: cells(text, lambda _, row: ["", *row]),
    "row numbers": lambda text: cells(text, lambda number, row: [str(number or ""), *row]),
    "header begins with #": lambda text: f"#{text}",
    "header begins with # and a space": lambda text: f"# {text}",
    "empty first header cell": lambda text: text[text.index(",") :],
    "header one cell short": lambda text: text[text.index(",") + 1 :],
    "quoted line break": lambda text: inserted(text, 1, "note", '"x\n\n""y"""', "z", '"u, v"', "w"),
    "semicolons in a column": lambda text: inserted(text, 1, "terms", *["x;y"] * 4),
    "stray inch mark": lambda text: inserted(text, 1, "note", '5" probe', "x", '3" probe', "y"),
    "unnamed notes": lambda text: inserted(text, 9, "", "check", "", "", ""),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_result(load, contents, saved_as):
    save = SAVED_AS[saved_as]
    for matrix, sheet in [(save(MATRIX), SHEET), (save(transposed(MATRIX)), SHEET), (MATRIX, save(SHEET))]:
        study = load(matrix, sheet, response="y")
        assert contents(study) == CLEAN
        assert study.data.y.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    "matrix",
    [
        inserted(MATRIX, 1, "Entrez ID", "7157", "672", ""),
        inserted(inserted(MATRIX, 1, "Start", "10", "20", "30;40"), 1, "Chr", "1", "2", "X"),
        inserted(MATRIX, 5, "Length", "1000", "2000", "500"),
        inserted(MATRIX, 1, "alias", "TP53", "44256", "BRCA1"),
        MATRIX + "__no_feature,1,2,3,4\n__ambiguous,0,0,0,0\n",
        MATRIX + "Total,15.5,5.75,21,1212.5\n",
        MATRIX.replace("1200.5", '"1,200.5"'),
        MATRIX.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        MATRIX.replace(",", ";").replace(".", ",").replace("1200", "1\u00a0200"),
        ",tumor,,normal,\n" + MATRIX,
        MATRIX.replace("-6.25", "\u22126.25").replace("1200.5", "1.2005E+03"),
        inserted(transposed(MATRIX), 1, "Y", "1", "0", "1", "0"),
    ],
)
def test_measurements_are_found_among_annotations_and_in_any_notation(load, contents, matrix):
    assert contents(load(matrix, SHEET, response="y")) == CLEAN


@pytest.mark.parametrize(
    "sheet",
    [
        "sample,y\nd,N\nextra,T\nc,T\nb,N\na,T\n",
        "Y ,Sample\n T,a\nN ,b\nT\u00a0,c\nN,d\n",
        "SAMPLE,Y\nA,T\nB,N\nC,T\nD,N\n",
        "sample,y,notes\na,T,\nb,N,\nc,T,\nd,N,late\n",
        "sample,y,notes,more\na,T\nb,N,late\nc,T\nd,N\n",
        "#SampleID\ty\n#q2:types\tcategorical\na\tT\nb\tN\nc\tT\nd\tN\n",
        "partner,sample,y\nb,a,T\na,b,N\nd,c,T\nc,d,N\n",
    ],
)
def test_sheets_are_joined_by_id(load, sheet):
    assert load(MATRIX, sheet, response="y").data.y.tolist() == [1, 0, 1, 0]


def test_one_file_can_be_both_matrix_and_sheet(load, contents, tmp_path):
    (both := tmp_path / "both.csv").write_text(inserted(transposed(MATRIX), 1, "y", "1", "0", "1", "0"))
    study = load(both, both, response="y")
    assert contents(study) == CLEAN
    assert list(study.data.sheet) == ["gene", "y"]


@pytest.mark.parametrize("header", ["sample", "sample id"])
def test_a_sheet_of_one_column_gives_the_orientation(load, contents, header):
    assert contents(load(transposed(MATRIX), f"{header}\na\nb\nc\nd\n")) == CLEAN


def test_ids_and_classes_stay_text(load):
    matrix = "id,001,1.10,NA,1\nnan,1,2,3,4\n007,5,6,7,9\n#N/A,1,1,1,2\n"
    data = load(matrix, "id,y\n1,x\nNA,None\n1.10,x\n001,None\n", response="y").data
    assert data.samples.tolist() == ["001", "1.10", "NA", "1"]
    assert data.features.tolist() == ["nan", "007", "#N/A"]
    assert (data.classes, data.y.tolist()) == (("None", "x"), [0, 1, 0, 1])


@pytest.mark.parametrize("header", ["gene,1,2,3,4", "1,2,3,4", "Study, final\n,1,2,3,4"])
def test_all_numeric_ids(load, header):
    matrix = header + "".join(f"\n{row},{row}.5,0,1,2" for row in range(1, 9))
    data = load(matrix, ",sample,y\n1,4,T\n2,3,T\n3,2,N\n4,1,N\n", response="y").data
    assert data.x[0].tolist() == [row + 0.5 for row in range(1, 9)]
    assert data.y.tolist() == [0, 0, 1, 1]


def test_missing_values_in_every_spelling(load, contents):
    matrix = "gene,a,b,c,d\ng1,,NA,nan,4\ng2,#N/A,null,1,\ng3,1,2,3,\n"
    assert contents(load(matrix, SHEET))[2] == [
        [None, None, 1],
        [None, None, 2],
        [None, 1, 3],
        [4, None, None],
    ]


def test_thousands_marks_are_read_where_a_cell_leaves_no_doubt(load):
    counts = "gene\ta\tb\tc\ng1\t1,234\t987\t1,234,567\n"
    for matrix in (counts, counts.replace(",", ".")):
        assert load(matrix, SHEET).data.x.tolist() == [[1234], [987], [1234567]]


def test_repeated_and_dated_feature_ids_are_kept_and_named(load):
    study = load(MATRIX.replace("g1", "1-Mar").replace("g3", "1-Mar"), SHEET)
    assert study.data.features.tolist() == ["1-Mar", "g2", "1-Mar#2"]
    assert "repeated ('1-Mar')" in study.notes[0]
    assert "into dates: '1-Mar'" in study.notes[1]


def test_samples_without_a_response_are_left_out_and_named(load):
    study = load(MATRIX, SHEET.replace("b,N", "b,NA"), response="y")
    assert study.data.samples.tolist() == ["a", "c", "d"]
    assert "y is not known (1): 'b'" in study.notes[0]


LONG = "gene,a,b,c,d\n" + "".join(f"g{row},1,2,3,{row}.5\n" for row in range(1000))


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (MATRIX.replace(",7,", ",high,"), "line 3, column 4 (c): 'high' is not a finite number"),
        (MATRIX.replace(",7,", ",Inf,"), "line 3, column 4 (c): 'Inf'"),
        (MATRIX.replace(",7,", ",1e999,"), "line 3, column 4 (c): '1e999'"),
        (MATRIX.replace("1200.5", '"1,200"'), "line 4, column 5 (d): '1,200'"),
        (MATRIX.replace("1200.5", '"12,00.5"'), "line 4, column 5 (d): '12,00.5'"),
        (MATRIX.replace("1200.5", "12%"), "line 4, column 5 (d): '12%'"),
        (LONG.replace(",2,", ",n.d.,", 900), "line 2, column 3 (b): 'n.d.'"),
        (transposed(LONG).replace(",2,", ",<LOD,", 1), "line 3, column 2 (g0): '<LOD'"),
        (LONG.replace(",2,", ",failed,"), "the sample 'b' holds text"),
        (LONG.replace("g700,1,2", "g700,1"), "line 702 has 4 cells where 5 are expected"),
        (LONG.replace("g0,1,2", "g0,1,2,2"), "line 2 has 6 cells where 5 are expected"),
        (LONG.replace("g5,", '"g5,'), "line 7 opens a quotation mark"),
        (LONG.replace("g5,", '"g5,').replace("g8,", 'g8",'), "line 7 opens a quotation mark"),
        (gzip.compress(LONG.encode(), mtime=0)[:-30], "damaged or cut short"),
        (MATRIX.replace("g2", "gé").encode("cp1252"), "line 3 is not UTF-8"),
        (MATRIX.encode("utf-16-le"), "line 1 is not UTF-8"),
        ("gene\ta\tb\tc\ng1\t1,234\t2\t3\ng2\t987\t12,000\t3\n", "may separate thousands"),
        ("gene;a;b;c\ng1;1.234;2;3\ng2;987;12.000;3\n", "may separate thousands"),
        ("gene;a;b;c\n" + "g;1;2;3\n" * 300 + "h;1.234;2;3\n", "line 302, column 2 (a): '1.234'"),
        (MATRIX.replace("\n", "\nlabel,T,N,T,N\n", 1), "keep one header row"),
        (MATRIX.replace(",b,", ",,"), "column 3 holds numbers but has no name"),
        (MATRIX.replace(",b,", ",a,"), "the sample id 'a' is repeated"),
        (MATRIX.replace(",b,", ",A,"), "'A'. Spell the ids alike"),
        (cells(MATRIX, lambda _, row: row[1:]), "begins with the sample 'a'"),
        (transposed(MATRIX).partition("\n")[2], "begins with the sample 'a'"),
        (MATRIX.partition("\n")[2], "share no sample id"),
        ("gene,a,b,c,d\n", "holds no table"),
        ("", "holds no table"),
        (SHEET, "holds no numbers"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_matrix_is_refused_with_the_place(load, matrix, cause):
    with pytest.raises(InputError, match=f"matrix.txt.*{re.escape(cause)}"):
        load(matrix, SHEET, response="y")


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (SHEET.replace("c,T", "c,t"), "both 'T' and 't'"),
        ("sample,y\na,1\nb,0\nc,1.0\nd,0\n", "both '1' and '1.0'"),
        (SHEET + "a,N\n", "the sample id 'a' is repeated"),
        (SHEET.replace("d,N\n", ""), "no row for 1 of the samples"),
        (SHEET.replace("b,N", "b,N,x"), "line 3 has 3 cells where 2 are expected"),
        (SHEET.replace(",y", ",yy"), "no column 'y'. Did you mean 'yy'?"),
        (inserted(SHEET, 1, "y", *"TTNN"), "more than one column is called 'y'"),
    ],
)
def test_a_faulty_sheet_is_refused(load, sheet, cause):
    with pytest.raises(InputError, match=f"samples.txt.*{re.escape(cause)}"):
        load(MATRIX, sheet, response="y")


def test_ids_that_a_tool_respelt_are_suggested_and_never_renamed(load):
    with pytest.raises(InputError, match=re.escape("Did you mean 'S-1'?")):
        load("gene,S.1,S.2,S.3\ng1,1,2,3\ng2,1,2,3\ng3,1,2,3\n", "id\nS-3\nS-2\nS-1\n")


def test_two_columns_that_could_be_the_ids_are_refused(load):
    with pytest.raises(InputError, match="either 'no' or 'mouse'"):
        load("gene,1,2,3\ng1,1,2,3\n", "no,mouse\n1,2\n2,3\n3,1\n")


def test_a_numeric_response_takes_decimal_commas_but_not_thousands(load):
    numeric = {"response": "y", "response_type": "numeric"}
    assert load(MATRIX, "id;y\na;1,5\nb;2\nc;3,125\nd;4\n", **numeric).data.y.tolist() == [1.5, 2, 3.125, 4]
    with pytest.raises(InputError, match="may separate thousands"):
        load(MATRIX, "id;y\na;1,500\nb;2\nc;3,125\nd;4\n", **numeric)
