"""What Moodle makes of our files. The rules in `Moodle` are those that a real one followed."""

import os
import time
from datetime import datetime

import pytest
from classroom import feedback, listed, table, work
from reviewer import reviewing

HEADERS = {
    "en": "Identifier,Full name,Email address,Status,{}Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments",
    "de": "ID,Vollständiger Name,E-Mail-Adresse,Status,{}Bewertung,Bestwertung,Änderbar,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar",
    "ja": "ID,氏名,メールアドレス,ステータス,{}評点,最大評点,評定を変更可,"
    "最終更新 (提出),最終更新 (評定),コメント",
}
NAMES = {1: "Ada Aho", 2: "Bo Berg", 3: "Cy Cole", 4: "Di Dunn"}
HOUR = 3600


def worksheet(course, language="en", groups=None, statuses=None, grades=None, age=0):
    """Out of 20, downloaded `age` seconds ago."""
    lines = [HEADERS[language].format("Group," if groups else "")]
    for id, name in NAMES.items():
        status = (statuses or {}).get(id, "Submitted for grading")
        group = f"{groups[id]}," if groups else ""
        grade = (grades or {}).get(id, "")
        date = '"Monday, 3 March 2025, 4:24 PM"' if grade else "-"
        lines.append(
            f"Participant {id},{name},u{id}@example.edu,{status},{group}{grade},20.00,Yes,-,{date},"
        )
    course.write({"w.csv": "\n".join(lines)})
    os.utime(course.root / "w.csv", (time.time() - age,) * 2)
    return "--gradebook", "w.csv"


def download(course, scores, day=None):
    """`scores` is by a participant's id, or by the beginning of a folder's name."""
    files = {}
    for who, score in scores.items():
        owner = f"{NAMES[who]}_{who}" if who in NAMES else who
        files[f"{owner}_assignsubmission_file/hw.py"] = work(score, f"by {owner}")
    return course.download("a.zip", files, day)


class Moodle:
    """Takes a worksheet as the strictest version does."""

    def __init__(self):
        self.grades, self.changed = {}, {}

    def set(self, id, grade, ago=0):
        self.grades[id], self.changed[id] = grade, time.time() - ago

    def upload(self, course, ago=0):
        for row in table(course.out / "upload.csv")[1:]:
            id, grade = int(row[0].split()[1]), float(row[4])
            date = datetime.fromisoformat(row[-2])
            assert date.tzinfo
            if grade and self.changed.get(id, 0) <= date.timestamp() + 60:
                self.set(id, round(grade, 5), ago)


@pytest.mark.parametrize("language", HEADERS)
def test_a_second_upload_replaces_our_grade_and_spares_a_persons(course, language):
    moodle = Moodle()
    options = worksheet(course, language, age=3 * HOUR)
    course.start(download(course, {1: 40, 2: 60}), *options)
    moodle.upload(course, ago=2 * HOUR)
    moodle.set(2, 15, ago=HOUR)
    moodle.set(4, 7, ago=HOUR)
    printed = course.update(download(course, {1: 100, 2: 60, 3: 100}))
    assert "the grades of Ada Aho_1 in Moodle" in printed
    assert "tick “Allow updating records" in printed
    written = (course.out / "upload.csv").read_bytes()
    course.update()
    assert (course.out / "upload.csv").read_bytes() == written
    moodle.upload(course)
    assert moodle.grades == {1: 20, 2: 15, 3: 20, 4: 7}


def test_the_worksheets_own_dates_do_not_count_since_they_are_in_the_teachers_zone(course):
    moodle = Moodle()
    moodle.set(1, 5, ago=600)
    course.start(download(course, {1: 100}), *worksheet(course, grades={1: "5.00"}))
    moodle.upload(course)
    assert moodle.grades == {1: 20}


def test_a_date_is_never_written_over_comments_or_a_column_of_the_teachers(course):
    row = 'Teilnehmer/in1,Ada Aho,a@example.edu,Abgegeben,,"20,00",Ja,-,"3. März 2025, 16:24"'
    course.write({"w.csv": f"{HEADERS['de'].format('')},Notiz\n{row},Wie 2024,x"})
    course.start(download(course, {1: 100}), "--gradebook", "w.csv")
    *_, date, comment, note = table(course.out / "upload.csv")[1]
    assert datetime.fromisoformat(date).tzinfo
    assert (comment, note) == ("Wie 2024", "x")


def test_a_zero_arrives_and_is_then_known_as_ours(course):
    moodle = Moodle()
    course.start(download(course, {1: 0}), *worksheet(course))
    moodle.upload(course)
    assert moodle.grades == {1: 0}
    course.update(*worksheet(course, grades={1: "0.00"}))
    assert course.uploaded(grade=4) == {"Ada Aho": "0"}
    assert "Ada Aho_1" not in listed(course.update(download(course, {1: 100})))


GROUPS = {1: "Red", 2: "Red", 3: "Green (B)", 4: "Default group"}


def pages(course):
    """Whose code is on the page that goes to each id."""
    return {
        int(name.split("_")[1]): page.decode().partition("#by ")[2].partition("_")[0]
        for name, page in feedback(course).items()
    }


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_groups_feedback_bears_the_groups_id(course, language):
    download(course, {"Red_3": 100, "Green (B)_1": 60, "Default group": 40})
    looks = listed(course.start("a.zip", *worksheet(course, language, GROUPS)))
    assert list(course.uploaded(grade=5).values()) == ["20", "20", "12", "8"]
    assert pages(course) == {3: "Red", 1: "Green (B)"}
    assert list(looks) == ["Default group"]
    assert "feedback.zip cannot reach them" in looks["Default group"]


@pytest.mark.parametrize("language", HEADERS)
def test_a_participant_is_never_taken_for_the_group_with_the_same_number(course, language):
    course.start(download(course, {"Red_4": 100}), *worksheet(course, language, GROUPS))
    course.adjust("u3@example.edu,,50,,,")
    course.write({"mail.py": work(40)})
    looks = listed(course.update("mail.py", "--student", "u4@example.edu"))
    assert list(course.uploaded(grade=5).values()) == ["20", "20", "10", "8"]
    assert pages(course) == {4: "Red"}
    assert any("cannot reach" in look for look in looks.values())


def test_a_moodle_that_names_group_work_after_each_member_gets_their_ids_back(course):
    download(course, {"Red-Ada Aho_1": 100, "Red-Bo Berg_2": 100})
    course.start("a.zip", *worksheet(course, groups=GROUPS))
    assert pages(course) == {1: "Red-Ada Aho", 2: "Red-Bo Berg"}


@pytest.mark.parametrize(
    ("language", "status"),
    [
        ("en", "Draft (not submitted)"),
        ("en", "Draft (not submitted) - 2 hours late"),
        ("de", "Entwurf (nicht abgegeben)"),
        ("ja", "下書き（未提出）"),
    ],
)
def test_a_draft_waits_for_a_decision(course, language, status):
    statuses = {1: "Submitted - Extension granted (1 day)", 2: status, 3: status}
    download(course, {1: 100, 2: 60, 3: 40})
    looks = listed(course.start("a.zip", *worksheet(course, language, statuses=statuses)))
    assert course.scores["Bo Berg_2"] == "needs a decision"
    assert "draft" in looks["Bo Berg_2"]
    assert course.uploaded(grade=4) == {"Ada Aho": "20"}
    assert list(pages(course)) == [1]
    course.adjust("Bo Berg_2,,,,,accept")
    course.update(*worksheet(course, language, statuses={2: status}))
    assert course.uploaded(grade=4) == {"Ada Aho": "20", "Bo Berg": "12", "Cy Cole": "8"}


@pytest.mark.parametrize(("first", "second"), [(100, 40), (40, 100)])
def test_the_first_file_counts_when_it_is_handed_in_again(course, first, second):
    for day, score in [(1, first), (2, second), (3, first)]:
        course.start(download(course, {1: score}, day))
        assert course.scores == {"Ada Aho_1": score}
    for day, score in [(2, second), (1, first), (2, second)]:
        course.start(download(course, {1: score}, day))
        assert course.scores == {"Ada Aho_1": first}


def test_the_date_of_online_text_is_the_downloads_and_brings_no_work_back(course):
    text = {"Ada Aho_1_assignsubmission_onlinetext/onlinetext.html": "Hello"}
    code = {"Ada Aho_1_assignsubmission_file/hw.py": work(40)}
    course.write(
        {f"moodle/{name}": content for name, content in (text | code).items()}
        | {"mail.py": work(100)}
    )
    os.utime(course.root / "moodle" / next(iter(code)), (1e9, 1e9))
    course.start("moodle")
    course.update("mail.py", "--student", "Ada Aho")
    os.utime(course.root / "moodle" / next(iter(text)), (time.time() + HOUR,) * 2)
    course.update("moodle")
    assert course.scores == {"Ada Aho_1": 100}


def test_a_row_for_one_member_of_a_group_is_refused(course):
    course.start(download(course, {"Red_7": 100}), *worksheet(course, groups=GROUPS))
    for member in ("u2@example.edu", "Bo Berg", "2"):
        course.adjust(f"{member},,-50,,Bo did not take part,")
        assert "one member of the group `Red_7`" in course.update(status=2)
    assert course.scores["Red_7"] == 100
    course.adjust("Red,,-50,,,")
    course.update()
    assert course.scores["Red_7"] == 50


def test_the_card_for_a_draft(course):
    download(course, {1: 100, 2: 60})
    course.start("a.zip", *worksheet(course, statuses={2: "Draft (not submitted)"}))
    with reviewing(course) as app:
        assert app.choices("Bo Berg") == [
            "Grade the draft → 60 uploads as 12",
            "Give this total",
            "Leave without a grade",
        ]
        app.press("/look", "Grade the draft")
    assert course.uploaded(grade=4) == {"Ada Aho": "20", "Bo Berg": "12"}


def test_next_weeks_worksheet_is_refused_for_its_numbers(course):
    course.start(download(course, {1: 100}), *worksheet(course))
    sheet = (course.root / "w.csv").read_text()
    course.write({"next.csv": sheet.replace("Participant ", "Participant 9")})
    assert "other participant numbers" in course.update("--gradebook", "next.csv", status=2)
