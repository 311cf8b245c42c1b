"""Check ids, hand-ins and sheets that are valid but unusual."""

from classroom import RUBRIC, listed, table, work, zipped

from grader.course.executors.task import run_task
from grader.model.errors import ReferenceFailed


def rename_checks(course, double, half):
    rubric = RUBRIC.format(half=40).replace("id: double", f"id: {double}")
    course.write({"hw/rubric.yaml": rubric.replace("id: half", f"id: {half}")})


def test_a_check_named_like_a_column_of_grades_csv_gets_a_prefix(course):
    rename_checks(course, "score", "half")
    course.write({"a/ada.py": work(40)})
    course.start("a")
    assert table(course.out / "grades.csv") == [
        ["student", "score", "max_score", "status", "late", "check:score", "half"],
        ["ada", "40", "100", "graded", "", "0", "40"],
    ]


def test_points_reach_the_right_one_of_two_checks_that_differ_in_case(course):
    rename_checks(course, "J", "j")
    course.write({"a/ada.py": work(0)})
    course.start("a")
    for rows, expected in [
        (["ada,j,5"], ["0", "5"]),
        (["ada,J,5"], ["5", "0"]),
        (["ada,j,5", "ada,J,5"], ["5", "5"]),
    ]:
        course.adjust(*rows)
        course.update()
        assert table(course.out / "grades.csv")[1][-2:] == expected


def test_a_zip_joins_a_class_in_which_a_path_was_refused(course):
    course.write({"a/ada.zip": zipped({"../hw.py": work(100)})})
    course.start("a")
    course.update(course.download("bob.zip", {"hw.py": work(100)}))
    assert course.scores == {"ada": "file refused", "bob": 100}


def test_the_cause_of_a_failure_is_for_the_instructor_alone(course, monkeypatch):
    def fail(*_):
        raise ReferenceFailed("KeyError: 'hidden-label'")

    monkeypatch.setattr("grader.course.results.grade", fail)
    monkeypatch.setattr("grader.course.run.run_locally", run_here)
    course.write({"a/ada.py": work(100)})
    assert "hidden-label" in listed(course.start("a", status=1))["ada"]
    for ending in ("html", "json"):
        assert "hidden-label" not in (course.out / f"students/ada.{ending}").read_text("utf-8")


def run_here(setup, tasks, jobs):
    yield from ((task, run_task(setup, task)) for task in tasks)


def test_a_small_change_in_moodle_is_kept_when_a_spreadsheet_dropped_the_zeros(course):
    header = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)\n"
    course.write({"w.csv": header + "Participant 7,Jo Lee,Submitted,,100,-"})
    course.download("a.zip", {"Jo Lee_7_assignsubmission_file/a.py": work(60)})
    course.start("a.zip", "--gradebook", "w.csv")
    course.write({"w.csv": header + "Participant 7,Jo Lee,Submitted,60.5,100,-"})
    course.update("--gradebook", "w.csv")
    assert course.scores == {"Jo Lee_7": "changed in the gradebook"}
    assert course.uploaded(0, 3) == {}
