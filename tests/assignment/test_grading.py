import csv
import io
from urllib.parse import quote

import pandas as pd
import pytest
from hypothesis import given, strategies

import quadlab
from quadlab.base.params import DECIMAL
from quadlab.labs.assignment.grading import grade
from quadlab.labs.assignment.link import answer_link, read_assignment
from tests.assignment.support import FIXED, LINK, SOLVED
from tests.support import SAMPLES

TASK = read_assignment(LINK)
ESCAPED = SOLVED.replace("&", "&amp;")


def graded(*rows):
    text = io.StringIO()
    csv.writer(text).writerows([("student", "link"), *rows])
    return grade(TASK, text.getvalue())


def test_the_first_versions_answers_get_the_metrics_of_the_labs_own_runs(command, tmp_path):
    frame = quadlab.grade(LINK, SAMPLES / "assignment-v1.csv")
    assert frame.student.tolist() == ["0041207", "41388", "0042043", "0042230"]
    assert frame.passed.tolist() == [True, True, False, pd.NA]
    copied = quadlab.run("altitude", kp=17.5, ki=11.5, kd=9.75, mass=0.71, **FIXED).metrics
    assert frame.iloc[2, 2:5].to_dict() == {name: copied[name] for name in frame.columns[2:5]}
    command("grade", LINK, SAMPLES / "assignment-v1.csv", "--csv", tmp_path / "out.csv")
    printed = command("grade", LINK, SAMPLES / "assignment-v1.csv")[1]
    assert (tmp_path / "out.csv").read_bytes() == printed.encode("utf-8-sig")


@pytest.mark.parametrize(
    "cell",
    [
        ESCAPED,
        ESCAPED.replace("&amp;", "&amp;amp;"),
        f'<p>Mine:</p>\n<p><a href="{ESCAPED}">{ESCAPED[:60]}…</a>&nbsp;</p>',
        f"<p>{ESCAPED}&nbsp;</p>",
        f"Hello\nhere,{SOLVED}",
        f"Here it is: {SOLVED}. Thanks, Ada",
        f"[{SOLVED}]({SOLVED})",
        f"<{SOLVED}>",
        f'=HYPERLINK("{SOLVED}")',
        SOLVED.replace("%3C", "<").replace("%3E", ">").replace("%2C", ","),
        SOLVED.replace("localhost:8501", "quadlab.streamlit.app/~/+") + "&utm_source=mail",
        f"https://filter.example/?url={quote(SOLVED, safe='')}&data=1",
    ],
)
def test_a_link_is_found_however_it_is_wrapped(cell):
    assert graded(("41207", cell)).rows == graded(("41207", SOLVED)).rows
    assert graded(("41207", cell)).rows[0][1::2] == (True, "")


@pytest.mark.parametrize(
    "content",
    [
        f"Each student, and link\r\n\r\nName;Link ;STUDENT;Student name\r\nZoë;{SOLVED};41207;x\r\n;;;\r\n".encode(
            "cp1252"
        ),
        f"Student ID\tSubmission link\n41207\t{SOLVED}\n".encode("utf-16"),
        f'\ufeffsep=,\n"student","link","remark"\n"41207", "{SOLVED}","two\nlines"\nstudent,link,remark\n'.encode(),
        f"```csv\nstudent,link\n41207,{SOLVED}\n# the end\n```\n".encode(),
    ],
)
def test_files_as_people_save_them_read_like_a_clean_one(content):
    assert grade(TASK, content).rows == graded(("41207", SOLVED)).rows


@pytest.mark.parametrize(
    ("edit", "remark"),
    [
        ("&mass=1.99", "left out, since not free: mass"),
        ("&student=0041207", "another ID, '0041207'"),
        ("&goal=overshoot_pct<99", "another assignment, which differs in its goal"),
        ("&vary=mass:1.98:2&set=", "differs in its ranges and fixed or starting values"),
        ("&free=kp,ki,kd,motor_lag_ms&motor_lag_ms=0", "differs in its free settings"),
    ],
)
def test_editing_a_link_gains_nothing(edit, remark):
    honest = SOLVED.replace("0041207", "0042043")
    (plain,), (edited,) = graded(("0042043", honest)).rows, graded(("0042043", honest + edit)).rows
    assert (edited.passed, edited.metrics, plain.reason) == (False, plain.metrics, "")
    assert remark in edited.reason


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (("a", ""), "no link was handed in"),
        (("", SOLVED), "line 2 names no student"),
        (("4.12E+04", SOLVED), "rounded"),
        (("a", "http://localhost:8501/altitude?kp=5"), "not an assignment's link"),
        (("a", LINK), "no answer"),
        (("a", answer_link(TASK, "a", {"kp": 1, "ki": 1, "kd": 1})[:-1]), "cut short"),
        (("a", f"{SOLVED} or {SOLVED}&kp=1"), "more than one link"),
        (("a", SOLVED.replace("lab=altitude", "lab=arena")), "another assignment"),
        (("a", f"{SOLVED}&kp=41"), "kp: 41 is outside 0 to 40"),
        (("a", f"{SOLVED}&kd=nan"), "not a number"),
        (("Lovelace", "Ada", SOLVED), "more cells than the header"),
    ],
)
def test_a_row_that_cannot_be_graded_says_why_and_stops_no_other(row, reason):
    bad, good = graded(row, ("41207", SOLVED)).rows
    assert (bad.passed, good.passed) == (None, True)
    assert reason in bad.reason


def test_each_of_a_students_rows_is_graded_and_counted():
    rows = graded(("0041207", f"{SOLVED}&ki=0"), ("b", ""), ("41207.0", SOLVED)).rows
    assert [row.passed for row in rows] == [False, None, True]
    assert (rows[0].reason, rows[2].reason) == ("row 1 of 2 for this student", "row 2 of 2 for this student")


def test_an_unstable_run_fails_even_if_its_metrics_meet_the_goal():
    task = read_assignment(quadlab.assign("altitude", "peak over 1", "kd", ki=20).link)
    (row,) = grade(task, f"student,link\na,{answer_link(task, 'a', {'kd': 0})}").rows
    assert row.metrics["peak_altitude"] > 1 and row.passed is False and "unstable" in row.reason


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,url\na,b", "no header row"),
        ("student,link\n", "no student below"),
        ("Student name,Student ID,link\na,1,b", "both 'Student name' and 'Student ID'"),
        (f'student,link\n"a,{SOLVED}\nb,{SOLVED}\n', "line 2 opens a quotation mark"),
        ("student,link\n" + "a,b\n" * 2001, "the limit is 2,000"),
        (b"PK\x03\x04\x00\x00\x08\x00\x00", "binary"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_used_is_refused(content, cause):
    with pytest.raises(quadlab.InputError, match=cause):
        grade(TASK, content)


CELLS = strategies.text(strategies.sampled_from("=+-@;,\"' \t\naé1"), max_size=8)


@given(CELLS, CELLS)
def test_no_text_becomes_a_formula_or_another_row(name, in_link):
    link = answer_link(TASK, in_link, {"kp": 1, "ki": 1, "kd": 1})
    written = graded((name, link), ("Zoë, 1", link)).csv()
    assert [row["student"] for row in csv.DictReader(io.StringIO(written))][1:] == ["Zoë, 1"]
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@")) and not DECIMAL.fullmatch(cell)]


def test_a_gradebook_whose_student_column_holds_names_is_refused_until_its_ids_have_that_title():
    book = f"Student,ID,SIS User ID,Link\nPoints Possible,,,\nAda L,5512,0041207,{SOLVED}\nAda L,5512,41207,{SOLVED}\n"
    with pytest.raises(quadlab.InputError, match="IDs under 'SIS User ID', and not for those under 'Student'"):
        grade(TASK, book)
    assert [row.passed for row in grade(TASK, book.replace("SIS User ID", "student")).rows] == [True, True]
