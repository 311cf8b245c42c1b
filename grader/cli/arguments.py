"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from grader import __version__, languages
from grader.course import is_class_folder
from grader.model.errors import GradeError
from grader.model.submission import SUFFIXES
from grader.model.text import nearest
from grader.rubric.builtin import DEFAULT

MAX_FUZZ_CASES = 10_000
COMMANDS = {
    "start": "write an assignment's text, data and starter files",
    "rubrics": "list the built-in rubrics",
    "new": "start an assignment of your own",
    "verify": "prove that a rubric is fair and catches its mistakes",
    "bundle": "pack an assignment for students or for Gradescope",
    "review": "read, adjust and mark a graded class in the browser",
    "send": "send a class's grades and pages to Canvas or Moodle",
    "answer": "say whether a wider case is part of the assignment",
    "remove": "take a student out of a graded class",
}
ONE_FILE_ONLY = ("json", "html", "watch", "fuzz")
CLASS_ONLY = (
    "out",
    "jobs",
    "gradebook",
    "column",
    "plots",
    "scheduler",
    "student",
    "same_assignment",
    "due",
    "late",
    "grace",
    "late_cap",
    "time_zone",
    "system_deducts",
)
STATUSES = (
    "exit status: 0 full marks (for a class: everyone has a result), 1 points lost\n"
    "(for a class: the grader failed on someone), 2 could not grade"
)


def parse(argv: list[str]) -> Namespace:
    """The command line's arguments. `command` names the function in `commands` that they are for.

    Without a command word, the paths decide between one submission and a class.
    """
    if argv and argv[0] in COMMANDS:
        return _command_parser(argv[0]).parse_args(argv[1:], Namespace(command=argv[0]))
    parser = _grading_parser()
    arguments = parser.parse_intermixed_args(argv)
    first, *others = words = arguments.paths
    addresses = [word for word in words if word.lower().startswith(("https://", "http://"))]
    arguments.paths = [Path(word) for word in words if word not in addresses]
    arguments.address = next(iter(addresses), "")
    if len(addresses) > 1 or (addresses and arguments.one):
        parser.error("an address stands for a whole class: give one, without --one")
    if not (others or addresses or Path(first).exists()):
        _stop_at_missing(Path(first), arguments.html)
    is_class = bool(others or addresses) or _is_class(Path(first))
    if arguments.out:  # one late file may join a class
        is_class |= is_class_folder(arguments.out)
    if arguments.one and others:
        parser.error("--one takes one folder or zip, which holds all the files of the submission")
    is_class = is_class and not arguments.one
    advice = (
        ". If this is one student's work, add --one"
        if is_class and not (others or addresses)
        else ""
    )
    for name in ONE_FILE_ONLY if is_class else CLASS_ONLY:
        if getattr(arguments, name):
            kind = "one file" if is_class else "a class"
            parser.error(f"--{name.replace('_', '-')} is for {kind} only{advice}")
    arguments.command = "whole_class" if is_class else "one_file"
    if not is_class:
        arguments.rubric = arguments.rubric or DEFAULT
    return arguments


def _stop_at_missing(path: Path, page: Path | None) -> NoReturn:
    """An earlier report in `page` must not pass for this run's."""
    if "/mod/assign/view.php" in path.as_posix() or path.match("courses/*/assignments/*"):
        raise GradeError("Give the whole address, which begins with https://.")
    neighbours = [other.name for other in path.parent.glob("*")]
    match = nearest(path.name, [*COMMANDS, *neighbours], cutoff=0.75)
    offer = f" Did you mean {match}?" if match else ""
    error = GradeError(f"There is no such file or folder: {path}.{offer}")
    if page is None:
        raise error
    from grader.report.page import kept_current

    with kept_current(page, sparing=[path]):
        raise error


def _is_class(only: Path) -> bool:
    return only.is_dir() or only.suffix.lower() == ".zip"


def _count(maximum: int) -> Callable[[str], int]:
    """An argument type for a whole number from 1 to `maximum`."""

    def count(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= maximum):
            raise ArgumentTypeError(f"give a whole number from 1 to {maximum}")
        return int(text)

    return count


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="DIR", help="use the data set in DIR")


def _grading_parser() -> ArgumentParser:
    listed = "".join(f"  grade {name:<9}{about}\n" for name, about in COMMANDS.items())
    parser = ArgumentParser(
        prog="grade",
        usage="grade FILE [options]\n       grade --one FOLDER|ZIP [options]\n"
        "       grade FOLDER|ZIP|FILE FILE... [options]\n"
        "       grade https://ASSIGNMENT_IN_CANVAS_OR_MOODLE [options]\n"
        "       grade GRADES_FOLDER [LATE_WORK...] [options]",
        description="Grade numerical homework: one .py, .ipynb or .m file, or a whole class.",
        epilog=f"other commands:\n{listed}\n{STATUSES}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="what to grade")
    add("--version", action="version", version=f"gradient-grader {__version__}")
    add(
        "--rubric",
        metavar="NAME|PATH",
        help=f"a built-in rubric, a YAML file or a student bundle (default: {DEFAULT})",
    )
    _add_data(parser)
    add(
        "--with",
        dest="helpers",
        action="append",
        default=[],
        type=Path,
        metavar="HELPER.py",
        help="a module that the submission imports; may be repeated",
    )
    add("--no-sandbox", action="store_true", help="run the code unconfined, with your rights")
    add = parser.add_argument_group("one file").add_argument
    add("--one", action="store_true", help="grade a folder or zip as one submission")
    add("--json", action="store_true", help="print the report as JSON")
    add("--html", type=Path, metavar="OUT", help="also write a page with the plots")
    add("--watch", action="store_true", help="grade again on every save")
    add("--fuzz", type=_count(MAX_FUZZ_CASES), default=0, metavar="N", help="try N fresh cases too")
    add = parser.add_argument_group("a class").add_argument
    add("-o", "--out", type=Path, metavar="DIR", help="where results go (default: grades)")
    add("--jobs", type=_count(1024), metavar="N", help="submissions at a time (default: all cores)")
    add("--gradebook", type=Path, metavar="CSV", help="your export, from which to write upload.csv")
    add("--column", metavar="NAME", help="the gradebook's column for this assignment")
    add("--plots", choices=["failed", "all", "none"], help="plots on the pages (default: failed)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--student", metavar="NAME", help="take the paths as this one student's work")
    add(
        "--same-assignment",
        action="store_true",
        help="accept another rubric file or gradebook column for this class",
    )
    add = parser.add_argument_group("late work in a class").add_argument
    add("--due", metavar="DATE", help='such as "2027-03-01 23:59"')
    add("--late", metavar="RATE", help="such as 10%%/day, 2points/hour or none")
    add("--grace", metavar="TIME", help="how long after the due date is still on time: 15min, 2h")
    add("--late-cap", metavar="AMOUNT", help="the most that lateness costs: 50%%, 20points")
    add("--time-zone", metavar="ZONE", help="such as Europe/Berlin (default: this computer's)")
    about = "whether Canvas or Moodle takes points off too, which their files do not say"
    add("--system-deducts", choices=("yes", "no"), type=str.lower, help=about)
    return parser


def _command_parser(name: str) -> ArgumentParser:
    about = COMMANDS[name]
    parser = ArgumentParser(prog=f"grade {name}", description=f"{about[0].upper()}{about[1:]}.")
    add = parser.add_argument
    if name == "new":
        add("folder", type=Path, metavar="DIR")
        about = "draft it from this .py or .m file, notebook or folder, which is run"
        add("--from", dest="solution", type=Path, metavar="SOLUTION", help=about)
        about = "the course's own handout: what differs from it is assigned, and students get it"
        add("--template", type=Path, metavar="STARTER", help=about)
        add("--only", metavar="F,G", help="the functions and classes that are assigned")
    elif name == "remove":
        add("folder", type=Path, metavar="GRADES_FOLDER")
        add("students", nargs="+", metavar="STUDENT", help="as in grades.csv, or an id or login")
        add("--undo", action="store_true", help="put them back")
    elif name == "answer":
        add("target", type=Path, metavar="GRADES_FOLDER|RUBRIC")
        about = "its id, function or check; without it, the questions are listed"
        add("question", nargs="?", metavar="QUESTION", help=about)
        add("answer", nargs="?", choices=["yes", "no"], help="whether it is part of the assignment")
        add("--save", action="store_true", help="write a class's answer into its rubric too")
    elif name == "review":
        add("folder", nargs="?", type=Path, default=Path("grades"), metavar="GRADES_FOLDER")
        add("--port", type=_count(65535), default=0, metavar="N", help="default: any free one")
        add("--no-browser", action="store_true", help="only print the address")
    elif name == "send":
        parser.epilog = "Your token is read from GRADER_TOKEN, or asked for."
        add("folder", nargs="?", type=Path, default=Path("grades"), metavar="GRADES_FOLDER")
        add("--yes", action="store_true", help="send without asking")
    elif name == "start":
        add("rubric", nargs="?", default=DEFAULT, metavar="RUBRIC")
        add("-o", "--out", type=Path, default=Path(), metavar="DIR", help="default: here")
    elif name != "rubrics":
        add("rubric", metavar="RUBRIC", help="a built-in rubric, a YAML file or its folder")
    if name == "verify":
        add("--strict", action="store_true", help="fail on a warning too")
        about = "put its questions to these hand-ins, such as last year's"
        add("--against", type=Path, metavar="FOLDER", help=about)
    if name == "bundle":
        kind = parser.add_mutually_exclusive_group(required=True).add_argument
        kind("--student", action="store_true", help="a key without the reference or hidden checks")
        kind("--gradescope", action="store_true", help="an autograder to upload to Gradescope")
        add("-o", "--out", type=Path, required=True, metavar="ZIP")
    if name in ("start", "bundle"):
        about = "of the starter" if name == "start" else "for Gradescope to install, beside Python"
        add("--language", choices=SUFFIXES, default=languages.DEFAULT, help=about)
    if name in ("start", "verify", "bundle"):
        _add_data(parser)
    return parser
