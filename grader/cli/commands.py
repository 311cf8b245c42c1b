"""One function for each command. It imports only what it needs, and returns the exit status."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from grader.languages import DEFAULT_SERVER
from grader.model.errors import GradeError
from grader.model.text import printable
from grader.sandbox.launch import start_early


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def one_file(arguments: Namespace) -> int:
    """`grade FILE`: grade one submission and print its report."""
    from grader.assignment import load_key
    from grader.grading.pipeline import Confinement, Extras, grade_submission
    from grader.handin.single import private_folder, read_handin
    from grader.model.submission import Submission
    from grader.report.record import Report
    from grader.report.terminal import render_text, wants_colour
    from grader.rubric.builtin import DEFAULT

    [path] = arguments.paths

    def graded() -> Report:
        if not arguments.html:
            return graded_work()[0]
        from grader.report import page

        with page.kept_current(arguments.html, sparing=[path, *arguments.helpers]):
            report, submission = graded_work()
            page.write_page(report, submission, arguments.html)
        return report

    def graded_work() -> tuple[Report, Submission]:
        key = load_key(arguments.rubric, arguments.data, _say)
        submission = read_handin(path, key.rubric, arguments.helpers)
        if arguments.html:
            from grader.report.page import warm_up

            warm_up()
        confinement = Confinement(enabled=not arguments.no_sandbox, private=[private_folder(path)])
        extras = Extras(plots="all" if arguments.html else "none", fuzz=arguments.fuzz)
        return grade_submission(key, submission, confinement, extras), submission

    def text(report: Report) -> str:
        if arguments.json:
            return report.to_json()
        return render_text(report, colour=wants_colour(sys.stdout))

    if arguments.watch:
        from grader.watch import watch

        return watch([path, *arguments.helpers], graded, text, _say)
    report = graded()
    sys.stdout.write(text(report))
    if report.problem and arguments.rubric == DEFAULT:
        _say("That is the built-in assignment. For another, add --rubric and its name or bundle.")
    return int(bool(report.lost))


def whole_class(arguments: Namespace) -> int:
    """`grade DOWNLOAD...`: add work to a class, and bring the class's files up to date."""
    if not arguments.scheduler:
        start_early(DEFAULT_SERVER)
    from grader.course import is_class_folder
    from grader.course.late.policy import Typed
    from grader.course.options import Request
    from grader.course.run import grade_class

    classes = [path for path in arguments.paths if is_class_folder(path)]
    folder = arguments.out or next(iter(classes), Path("grades"))
    if other := next((path for path in classes if path.resolve() != folder.resolve()), None):
        raise GradeError(f"{other} holds a class's results, and no work to grade into {folder}.")
    request = Request(
        folder=folder,
        folder_named=bool(arguments.out or classes),
        sources=[path for path in arguments.paths if path not in classes],
        address=arguments.address,
        fetch=True,
        student=arguments.student or "",
        rubric=arguments.rubric,
        data=arguments.data,
        helpers=arguments.helpers,
        gradebook=arguments.gradebook,
        column=arguments.column,
        plots=arguments.plots,
        no_sandbox=arguments.no_sandbox,
        same_assignment=arguments.same_assignment,
        lateness=Typed(
            due=arguments.due,
            late=arguments.late,
            grace=arguments.grace,
            cap=arguments.late_cap,
            zone=arguments.time_zone,
            system_deducts=arguments.system_deducts,
        ),
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    return int(bool(grade_class(request, _say).failed))


def remove(arguments: Namespace) -> int:
    """`grade remove`: take students out of a class, or put them back."""
    from grader.course.run import remove_students

    publication = remove_students(arguments.folder, arguments.students, undo=arguments.undo)
    return int(bool(publication.failed))


def answer(arguments: Namespace) -> int:
    """`grade answer`: list the questions of a class or a rubric, or answer one."""
    from grader.course import is_class_folder

    target, question, failed = arguments.target, arguments.question, 0
    is_assigned = arguments.answer == "yes"
    if question and not arguments.answer:
        raise GradeError("Give the question, and then yes or no.")
    if is_class_folder(target):
        from grader.course.asking import answer_question, list_questions

        if question:
            options = {"is_assigned": is_assigned, "save": arguments.save}
            said, failed = answer_question(target, question, _say, **options)
        else:
            said = list_questions(target, _say)
    else:
        from grader.authoring.questions import answer_in_rubric, list_open

        if question:
            said = answer_in_rubric(target, question, is_assigned=is_assigned)
        else:
            said = list_open(target)
    print(printable(said))
    return int(bool(failed))


def review(arguments: Namespace) -> int:
    """`grade review`: serve a class to the browser until Ctrl-C."""
    from grader.review.server import serve

    serve(arguments.folder, arguments.port, _say, browser=not arguments.no_browser)
    return 0


def send(arguments: Namespace) -> int:
    """`grade send`: send a linked class's grades and pages to its course system."""
    from grader.course.link.command import send_class

    return int(not send_class(arguments.folder, _say, yes=arguments.yes))


def rubrics(arguments: Namespace) -> int:
    """`grade rubrics`: list the built-in rubrics."""
    from grader.rubric.builtin import builtin_rubrics, read_builtin

    for name in builtin_rubrics():
        rubric = read_builtin(name)
        print(
            f"{name:<22}{rubric.title} ({len(rubric.checks)} checks, {rubric.max_score:g} points)"
        )
    return 0


def start(arguments: Namespace) -> int:
    """`grade start`: write an assignment's text, data and starter files."""
    from grader.assignment import load_key
    from grader.authoring.starter import write_starter

    key = load_key(arguments.rubric, arguments.data, _say)
    print(printable(write_starter(key, arguments.rubric, arguments.out, arguments.language)))
    return 0


def new(arguments: Namespace) -> int:
    """`grade new`: write a new assignment, from a template or from a solution."""
    from grader.authoring.scaffold import write_draft, write_new_assignment

    folder, solution = arguments.folder, arguments.solution
    if not solution:
        if arguments.template or arguments.only:
            raise GradeError("--template and --only need a solution: give it with --from.")
        print(printable(write_new_assignment(folder)))
        return 0

    def show(step: str) -> None:
        print(printable(f"{step}..."), file=sys.stderr, flush=True)

    only = (arguments.only or "").replace(",", " ").split()
    said = write_draft(folder, solution, template=arguments.template, only=only, progress=show)
    print(printable(said))
    return 0


def verify(arguments: Namespace) -> int:
    """`grade verify`: test a rubric against its reference and its mistakes."""
    from grader.authoring.verify import verify_rubric

    def say(text: str) -> None:
        print(printable(text), flush=True)

    rubric, data = arguments.rubric, arguments.data
    from_handins: Iterable[tuple[str, bool]] = ()
    if arguments.against:
        from grader.course.asking import try_on

        if not arguments.against.exists():
            raise GradeError(f"There is no such file or folder: {arguments.against}.")
        from_handins = try_on(rubric, data, arguments.against)
    holds = verify_rubric(rubric, data, say, strict=arguments.strict, from_handins=from_handins)
    return int(not holds)


def bundle(arguments: Namespace) -> int:
    """`grade bundle`: pack an assignment for students or for Gradescope."""
    from grader.authoring.gradescope import write_autograder
    from grader.authoring.student import write_bundle

    given = arguments.rubric, arguments.data, arguments.out
    said = (
        write_bundle(*given) if arguments.student else write_autograder(*given, arguments.language)
    )
    print(printable(said))
    return 0
