"""Due dates, deductions and extensions, from each kind of download."""

import json
from contextlib import closing
from datetime import datetime
from zipfile import ZipFile, ZipInfo

import pytest
from classroom import canvas_export, feedback, late, listed, notebook, table, work
from reviewer import reviewing

from grader.course.account import Account
from grader.course.late.deduction import lateness_of
from grader.course.late.policy import Typed, as_typed, changed
from grader.course.late.terms import terms_of
from grader.course.late.times import read_date, read_shown
from grader.course.late.worksheet import stated_lateness
from grader.course.records import CourseDates, HandIn, LatePolicy
from grader.course.roster import Roster
from grader.course.store import Ledger
from grader.course.student import named
from grader.model.errors import GradeError

DUE = ("--due", "2025-03-01 23:59", "--time-zone", "Europe/Berlin")
UNANSWERED = (*DUE, "--late", "10%/day")
POLICY = (*UNANSWERED, "--system-deducts", "no")


def seconds(date):
    return datetime.fromisoformat(date).timestamp()


def cost(submitted, dates=None, **typed):
    """Of one hand-in of user 7, out of 50."""
    typed = {"due": "2025-03-01 23:59", "late": "10%/day", "zone": "Europe/Berlin"} | typed
    policy = changed(LatePolicy(), Typed(**typed), dates)
    assert changed(LatePolicy(), as_typed(policy), dates) == policy
    handin = HandIn(digest="", clock=submitted)
    account = Account(named("Canvas", "7"), handins=[handin])
    account.terms = terms_of(policy, dates, Roster({"7": account}, None))["7"]
    return lateness_of(account, handin, 50).cost


@pytest.mark.parametrize(
    ("submitted", "typed", "expected"),
    [
        ("2025-03-01 23:59:59", {}, 0),
        ("2025-03-02 00:00", {}, 5),
        ("2025-03-02 23:59:30", {}, 5),
        ("2025-03-03 00:00", {}, 10),
        ("2025-03-01 15:00:00.861687000 -08:00", {}, 5),
        ("2025-03-01 22:59:59.861687000 Z", {}, 0),
        ("2025-03-01 22:59Z", {"zone": "asia/tokyo"}, 5),
        ("2025-03-02 02:00", {"late": "1,5 points per hour"}, 4.5),
        ("2025-03-03 00:00", {"late": "5% daily"}, 5),
        ("2025-03-03 00:00", {"late": "5%/24h"}, 5),
        ("2025-03-03 00:00", {"late": "2 points off per day late"}, 4),
        ("2025-03-03 00:00", {"system_deducts": "yes"}, 0),
        ("2025-03-02 00:14", {"grace": "15min"}, 0),
        ("2025-03-02 00:15", {"grace": "15min"}, 5),
        ("2025-03-04 00:30", {"grace": "1d 1h"}, 5),
        ("2025-03-20 12:00", {"cap": "30 %"}, 15),
        ("2025-03-20 12:00", {"cap": "12 pts"}, 12),
        ("2025-03-20 12:00", {"late": "none"}, 0),
        # Days of 25 and of 23 hours, and the hour that comes twice.
        ("2025-10-26 23:30", {"due": "2025-10-25"}, 5),
        ("2025-10-26 23:30", {"due": "2025-10-25", "grace": "1d"}, 0),
        ("2025-03-31 00:30", {"due": "2025-03-29"}, 10),
        ("2025-03-30 03:30", {"due": "2025-03-30 01:59", "late": "1p/h"}, 1),
        ("2025-10-26 02:15+01:00", {"due": "2025-10-26 02:30"}, 0),
    ],
)
def test_what_late_work_costs(submitted, typed, expected):
    assert cost(submitted, **typed) == expected


def test_the_course_systems_dates_and_its_own_deduction():
    due, later = seconds("2025-03-01 12:00+00:00"), seconds("2025-03-03 12:00+00:00")

    def by(typed="", **fields):
        return cost("2025-03-04 10:00Z", CourseDates(system="Canvas", due=due, **fields), due=typed)

    assert (by(), by(own={"7": later}), by(own={"7": None}), by(own={"8": later})) == (15, 5, 0, 15)
    assert (by("2025-03-02", own={"7": due}), by("2025-03-02", own={"7": later})) == (10, 5)
    assert by(deducts=True) == 0
    assert by("2024-03-01") == by("2025-03-01 09:00") == by()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"due": "3/4/2025 23:59"}, "could be 4 March 2025 or 3 April 2025"),
        ({"due": "3 March"}, "day, month and year"),
        ({"due": "2025-02-30"}, "is not a date"),
        ({"due": "1234"}, "is not a date"),
        ({"due": "2025-03-01 23:59 CST"}, "`CST` is not a time zone"),
        ({"due": ""}, "needs a due date"),
        ({"late": "10/day"}, "10% or 10 points"),
        ({"late": "10%"}, "like 10%/day"),
        ({"late": "110%/day"}, "more than 100%"),
        ({"grace": "15"}, "like 15min"),
        ({"due": "1 March 2025 midnight"}, "the start or the end"),
        ({"zone": "EST"}, "Give one such as"),
        ({"zone": "Berlin"}, "Did you mean Europe/Berlin"),
    ],
)
def test_an_unclear_policy_is_refused(typed, words):
    with pytest.raises(GradeError, match=words):
        cost("2025-03-02 10:00", **typed)


def test_dates_as_people_and_course_systems_write_them():
    typed = ["2025-03-14", "3/14/25 11:59 pm", "14.03.2025 23.59", "2025/3/14 23:59:00"]
    typed += ["14-Mar-25", "Friday, March 14th 2025 at 11:59PM", "'2025-03-14T23:59"]
    typed += ["45730", "45730,99931"]
    assert {*map(read_date, typed)} == {"2025-03-14 23:59"}
    assert read_date("2025-03-04 12:00 UTC+1") == "2025-03-04 12:00+01:00"
    shown = ["Tuesday, 4 March 2025, 4:24 PM", "Dienstag, 4. März 2025, 16:24"]
    shown += ["martes, 4 de marzo de 2025, 16:24", "2025年 03月 4日(火曜日) 16:24"]
    assert {*map(read_shown, shown)} == {"2025-03-04 16:24"}
    assert read_shown("04/03/2025 16:24") == read_shown("14.03.2025") == read_shown("-") == ""


def attempt(login, time):
    return f"HW_{login}_attempt_2025-03-{time}-00_hw.py"


def test_blackboards_times_extensions_totals_and_resubmissions(course):
    files = {
        attempt("ada", "01-23-59"): work(100),
        attempt("bob", "03-10-00"): work(100),
        attempt("cyd", "01-10-00"): work(100, "first"),
        attempt("cyd", "02-10-00"): work(100, "second"),
        attempt("dee", "01-10-00"): work(60),
        attempt("dee", "05-10-00"): work(60),
        attempt("eve", "20-10-00"): work(40),
    }
    printed = course.start(course.download("d.zip", files), *DUE)
    assert "3 late hand-ins go unpenalized" in printed
    assert "unpenalized" not in course.update("--late", "none")

    printed = course.update("--late", "10%/day")
    assert course.scores == {"ada": 100, "bob": 80, "cyd": 90, "dee": 60, "eve": 0}
    assert late(course.out) == ["bob", "cyd", "eve"]
    assert "Due Sat 1 Mar 2025, 23:59 (Europe/Berlin)" in printed
    assert list(listed(printed)) == ["cyd"]
    assert "hand-in 1 was on time" in listed(printed)["cyd"]
    assert ["bob", "100", "80", "lateness"] in table(course.out / "changes.csv")
    told = json.loads((course.out / "students/bob.json").read_text())["adjustments"][0]
    assert told.startswith("Late by 1 day 10 hours 1 minute: 20 points off. It was due Sat 1 Mar")
    assert told in (course.out / "students/bob.html").read_text()

    course.adjust("bob,,,,,Due 2 Mar 2025", "cyd,,,hand-in 1,,", "eve,,,,,on time")
    assert not listed(course.update())
    assert course.scores == {"ada": 100, "bob": 90, "cyd": 100, "dee": 60, "eve": 40}
    course.adjust("bob,,-20,,Two days late,", "eve,,,,,due 2024-03-21")
    looks = listed(course.update())
    assert "you took off 20 as well" in looks["bob"]
    assert "is before their due date" in looks["eve"]
    course.write({"grades/adjustments.csv": "student;check;points;Due\nbob;;;14.03.2025 23:59"})
    course.update()
    assert course.scores["bob"] == 100
    course.adjust("bob,,,,,due 3/4/2025")
    assert "line 2: `3/4/2025` could be" in course.update(status=2)


def test_canvas_marks_work_as_late_without_a_time(course):
    files = {
        "s101_101_1_hw.py": work(100),
        "s102_LATE_102_2_hw.py": work(100),
        "s103_LATE_103_3_hw.ipynb": notebook(work(60)),
    }
    course.write({"export.csv": canvas_export({101: "", 102: "", 103: ""})})
    printed = course.start(
        course.download("d.zip", files), "--gradebook", "export.csv", *UNANSWERED
    )
    assert list(listed(printed)) == ["s102_102", "s103_103"]
    assert course.uploaded() == {"101": "100"}

    course.adjust("102,,,,,submitted 2025-03-02 01:59", "103,,,,,submitted 2025-03-02 01:59")
    assert "whether it deducts for lateness too" in course.update()
    assert course.uploaded() == {"101": "100"} and len(feedback(course)) == 1
    course.update("--system-deducts", "yes")
    assert course.uploaded() == {"101": "100", "102": "100", "103": "60"}
    course.update("--system-deducts", "no")
    assert course.uploaded() == {"101": "100", "102": "90", "103": "50"}
    script, cells = feedback(course)["s_102_2_hw.py"], feedback(course)["s_103_3_hw.ipynb"]
    assert b"Late by 2 hours: 10 points off." in script.splitlines()[0]
    assert "Late by 2 hours: 10 points off." in str(json.loads(cells)["cells"][0])

    # The same files, also with our feedback in them, are as late as they first were.
    again = {"s101_LATE_101_4_hw.py": work(100), "s102_LATE_102_5_hw.py": script}
    assert not listed(
        course.update(course.download("e.zip", again | {"s103_LATE_103_6_hw.ipynb": cells}))
    )
    assert course.uploaded() == {"101": "100", "102": "90", "103": "50"}

    course.write({"export.csv": canvas_export({101: 100, 102: 80, 103: 50})})
    assert "If it deducts for lateness too" in listed(course.update())["s102_102"]
    assert "102" not in course.uploaded()

    course.write({"mail.py": work(100, "by email")})
    assert "nothing says when" in listed(course.update("mail.py", "--student", "101"))["s101_101"]


def test_what_canvas_has_lowered_is_not_uploaded_to_be_lowered_again(course):
    course.write({"export.csv": canvas_export({101: ""})})
    download = course.download("d.zip", {"s101_LATE_101_1_hw.py": work(100)})
    course.start(download, "--gradebook", "export.csv")
    course.write({"export.csv": canvas_export({101: 90})})
    assert "unpenalized" not in course.update()
    course.adjust("101,,,,,submitted 2025-03-02 10:00")
    assert "If it deducts for lateness too" in listed(course.update(*POLICY))["s101_101"]
    assert not course.uploaded()


def worksheet(*rows):
    lines = [
        "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),"
        "Last modified (grade),Feedback comments"
    ]
    for id, (status, day) in enumerate(rows, 1):
        lines.append(
            f'Participant {id},S{id},"Submitted for grading{status}",,20.00,'
            f'"{day} March 2025, 11:00 AM",-,'
        )
    return {"sheet.csv": "\n".join(lines)}


def test_moodles_worksheet_has_the_times_and_extensions(course):
    def download(works):
        files = {f"S{id}_{id}_assignsubmission_file/hw.py": code for id, code in works.items()}
        return course.download("d.zip", files)

    extended = " - 11 hours late - Extension granted until: Monday, 3 March 2025, 11:59 PM - "
    others = (" - 1 day 11 hours late", 3), (extended, 4)
    course.write(worksheet(("", 1), *others))
    course.start(download(dict.fromkeys((1, 2, 3), work(100))), "--gradebook", "sheet.csv", *POLICY)
    assert course.scores == {"S1_1": 100, "S2_2": 80, "S3_3": 90}
    assert table(course.out / "upload.csv")[2][3::4] == [
        "16",
        "Auto-graded: 80 of 100 points. Late by 1 day 11 hours 1 minute: 20 points off."
        " That is 16 of 20.",
    ]
    # Nothing says whose clock the worksheet shows.
    assert "3 Mar 2025, 11:00. Late work" in (course.out / "students/S2_2.html").read_text()
    # The old worksheet's time is not that of the new work.
    assert "new grading worksheet" in listed(course.update(download({1: work(60)})))["S1_1"]
    course.write(worksheet((" - 11 hours late", 2), *others))
    assert "was on time, and would get 100" in listed(course.update())["S1_1"]
    assert course.scores["S1_1"] == 50


def test_a_german_worksheet_and_a_due_date_that_moodle_does_not_share(course):
    head = "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
    lines = [f"{head}Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)"]
    details = [" - 10 Stunden später", " - Verlängert bis: Montag, 3. März 2025, 12:00", ""]
    for id, detail in enumerate(details, 1):
        status, time = f"Zur Bewertung abgegeben{detail}", "Sonntag, 2. März 2025, 10:00"
        lines.append(f'Teilnehmer/in{id},S {id},"{status}",,"20,00",Ja,"{time}",-')
    course.write({"sheet.csv": "\n".join(lines)})
    files = {f"S {id}_{id}_assignsubmission_file/hw.py": work(100) for id in (1, 2, 3)}
    printed = course.start(course.download("d.zip", files), "--gradebook", "sheet.csv")
    assert "1 late hand-in goes unpenalized" in printed
    [(label, remark)] = listed(course.update(*POLICY)).items()
    assert label == "S 3_3" and "Moodle does not mark this work as late" in remark
    assert (course.scores["S 1_1"], course.scores["S 2_2"]) == (90, 100)
    assert len(table(course.out / "upload.csv")) == 3


def test_a_due_date_in_another_zone_than_the_worksheets(course):
    course.write(worksheet((" - 11 hours 1 min late", 2), (" - 1 day 11 hours late", 3)))
    files = {f"S{id}_{id}_assignsubmission_file/hw.py": work(100) for id in (1, 2)}
    assert not listed(
        course.start(course.download("d.zip", files), "--gradebook", "sheet.csv", *POLICY)
    )
    looks = listed(course.update("--due", "2025-03-01 10:00"))
    assert "Moodle has this work as `1 day 11 hours late`" in looks["S2_2"]
    assert "no grade to upload" in course.update()
    assert "would lose more" in listed(course.update("--due", "2025-03-02 12:00"))["S1_1"]
    assert course.scores == {"S1_1": 100, "S2_2": 90}
    # A colleague's worksheet has the same instants on another clock.
    course.write({"sheet.csv": (course.root / "sheet.csv").read_text().replace("11:00", "02:00")})
    assert "Moodle has this work as" in listed(course.update("--due", "2025-03-01 10:00"))["S2_2"]


def test_a_wrong_due_date_gets_no_benefit_from_moodles_rounding(course):
    # Moodle says this of 24 hours, which cost one day, and of anything below 25.
    course.write(worksheet((" - 1 day late", 2)))
    download = course.download("d.zip", {"S1_1_assignsubmission_file/hw.py": work(100)})
    course.start(download, "--gradebook", "sheet.csv", *POLICY, "--due", "2025-03-01 10:30")
    assert course.scores == {"S1_1": 80}
    assert "as `1 day late`" in listed(course.update("--due", "2025-03-01 08:00"))["S1_1"]
    assert course.scores == {"S1_1": "needs a decision"}


def test_the_run_names_the_worksheets_due_date_if_that_is_the_one_used(course):
    head, row = worksheet((" - 11 hours 1 min late", 2))["sheet.csv"].splitlines()
    course.write({"sheet.csv": f'{head},Due date\n{row},"1 March 2025, 11:59 PM"'})
    download = course.download("d.zip", {"S1_1_assignsubmission_file/hw.py": work(100)})
    printed = course.start(download, "--gradebook", "sheet.csv", *POLICY, "--due", "2025-02-20")
    assert "Due Sat 1 Mar 2025" in printed and "20 Feb 2025, 23:59, is not used" in printed
    assert course.scores == {"S1_1": 90}


@pytest.mark.parametrize(
    ("answer", "remark"), [("Because", "would get 120"), ("Since", "would get up to 120")]
)
def test_an_earlier_hand_in_is_compared_with_its_written_answers(course, answer, remark):
    def download(code):
        return course.download("d.zip", {"S1_1_assignsubmission_file/hw.py": code})

    course.set_rubric(question=True)
    course.write(worksheet(("", 1)))
    first = work(100) + "ANSWERS = {'why': 'Because'}"
    course.start(download(first), "--gradebook", "sheet.csv", *POLICY)
    course.write(worksheet((" - 11 hours 1 min late", 2)))
    course.update(download(work(100, "tidied") + f"ANSWERS = {{'why': '{answer}'}}"))
    course.adjust("1,why,20,,,")
    assert f"was on time, and {remark}." in listed(course.update())["S1_1"]
    assert course.scores == {"S1_1": 108}


@pytest.mark.parametrize(
    ("words", "hours_by_us", "expected"),
    [
        ("2 days 3 hours late", 2, (51 * 3600, 52 * 3600)),
        ("40 secs late", 40, (40, 41)),
        ("1 Tag 2 Stunden später", 17, (26 * 3600, 27 * 3600)),
        ("2 horas 5 minutos después", -7, (125, 126)),
        ("20 heures en retard", 29, (20 * 3600, 20 * 3600 + 60)),
        ("1 year 3 days late", 0, None),
    ],
)
def test_moodles_words_for_lateness(words, hours_by_us, expected):
    assert stated_lateness(words, hours_by_us * 3600) == expected


@pytest.mark.parametrize("is_sheet_older", [True, False])
def test_a_worksheet_and_a_download_with_a_resubmission_between_them(course, is_sheet_older):
    def download(day, code):
        with ZipFile(course.root / "d.zip", "w") as archive:
            for id, when, text in ((1, day, code), (2, 2, work(100)), (3, 3, work(100))):
                # The server's clock is five hours behind the teacher's.
                name = f"S{id}_{id}_assignsubmission_file/hw.py"
                archive.writestr(ZipInfo(name, (2025, 3, when, 5, 58, 0)), text)
        return "d.zip"

    others = (" - 11 hours 1 min late", 2), (" - 1 day 11 hours late", 3)
    old, new = worksheet(("", 1), *others), worksheet((" - 2 days 11 hours late", 4), *others)
    course.write(old if is_sheet_older else new)
    first = download(4, work(100)) if is_sheet_older else download(1, work(40))
    [(label, why)] = listed(course.start(first, "--gradebook", "sheet.csv", *POLICY)).items()
    assert label == "S1_1" and "may be the time of other work" in why
    assert len(table(course.out / "upload.csv")) == 3
    course.write(new)
    assert not listed(course.update(download(4, work(100))))
    assert course.scores == {"S1_1": 70, "S2_2": 90, "S3_3": 80}


def test_gradescope_brightspace_and_plain_files(course):
    index = (
        "submission_1:\n  :submitters:\n  - :name: Ada\n    :email: ada@example.edu\n"
        "  :created_at: 2025-03-01 15:30:00.861687000 -08:00\n"
    )
    course.download("a.zip", {"submission_metadata.yml": index, "submission_1/hw.py": work(100)})
    course.download("b.zip", {"5-9 - Bo Berg - Mar 3, 2025 1205 AM/hw.py": work(100)})
    course.write({"plain/cy.py": work(100)})
    printed = course.start("a.zip", "b.zip", "plain", *POLICY)
    assert sorted(course.scores.values()) == [80, 90, 100]
    assert "have no time, and count as on time: cy." in printed

    with closing(Ledger(course.out / ".records/ledger.sqlite")) as ledger:
        ledger.put(CourseDates(system="Canvas", deducts=True))
    assert "Canvas deducts for lateness itself" in course.update()
    assert set(course.scores.values()) == {100}
    with closing(Ledger(course.out / ".records/ledger.sqlite")) as ledger:
        ledger._run("UPDATE records SET checksum = 0 WHERE kind = 'late policy'")
    assert "Give --late again" in course.update(status=2)


def test_the_policy_times_and_extensions_in_the_review_app(course):
    files = {"s101_LATE_101_1_hw.py": work(100), "s102_LATE_102_2_hw.py": work(60)}
    course.write({"export.csv": canvas_export({101: "", 102: ""})})
    course.start(course.download("d.zip", files), "--gradebook", "export.csv")
    with reviewing(course) as app:
        assert "2 late hand-ins go unpenalized" in app.get("/late").text
        policy = {"due": "1 March 2025", "late": "10%/day", "zone": "Europe/Berlin"}
        assert "like 15min" in app.press("/late", "^Save$", "/late", 400, grace="a", **policy).text
        page = app.press("/late", "^Save$", "/late", **policy)
        assert (app.score(101), app.score(102)) == (None, None)
        page = app.press(page, "Undo", within="/undo/")
        assert (app.score(101), app.score(102)) == (100, 60)
        app.press(page, "Redo", within="/redo/")

        app.press("/look", "Count as on time", app.id(102))
        app.press("/look", "It came at this time", app.id(101), date="2025-03-04 9:00")
        assert "Answer under Late work" in app.get("/look").text
        assert app.score(101) is None
        app.press("/late", "^Save$", "/late", system_deducts="no")
        assert (app.score(101), app.score(102)) == (70, 60)
        page = app.press(app.page_of(101), "Extend", date="2025-03-03")
        assert "Late by 9 hours 1 minute: 10 points off." in page.text
        app.press(page, "Give a total", points=95)
        assert app.score(101) == 95 and "Your total stands" in app.get("/look").text
        app.press(app.page_of(101), "Take back", ("number", "3"))
    assert course.uploaded() == {"101": "90", "102": "60"}
    assert "10 points off" in (course.out / "students/s101_101.html").read_text()
    course.update()
    assert course.uploaded() == {"101": "90", "102": "60"}
