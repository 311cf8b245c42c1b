"""Packing a Gradescope autograder: the key, this grader's own code, and two scripts."""

from importlib import metadata
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.assignment import build_key
from grader.key.archive import KEY_FILE, write_zip
from grader.languages import language_named
from grader.model.key import AnswerKey
from grader.model.package import PACKAGE_FOLDER
from grader.model.text import points
from grader.rubric.builtin import FOLDER, find_rubric
from grader.source.known import DISTRIBUTIONS
from grader.source.scenarios import libraries_in

# Not needed for grading, but students may rightly use them.
FOR_STUDENTS = ("scipy", "pandas")


def _libraries(key: AnswerKey) -> set[str]:
    """What pip calls the libraries that the reference and the scenarios import."""
    sources = [key.scenarios, *(key.reference.code.values() if key.reference else ())]
    packages = {path.partition(".")[0] for source in sources for path in libraries_in(source)}
    return {DISTRIBUTIONS[name] for name in packages & DISTRIBUTIONS.keys()} - {"numpy"}


def write_autograder(rubric: str, data: Path | None, out: Path, language: str = "python") -> str:
    """Write the zip to upload to Gradescope, and return what to tell the instructor."""
    key, _ = build_key(find_rubric(rubric), data)
    scripts = Path(__file__).parent / "templates" / "gradescope"
    needed = [line for line in metadata.requires("gradient-grader") or [] if "extra" not in line]
    files = {name: (scripts / name).read_bytes() for name in ("setup.sh", "run_autograder")}
    files["requirements.txt"] = "\n".join(
        [*needed, *sorted({*FOR_STUDENTS, *_libraries(key)}), ""]
    ).encode()
    if key.reference and key.reference.in_matlab:
        language = "octave"
    files["apt-packages.txt"] = " ".join(language_named(language).apt_packages).encode()
    pathless = replace(key.stamp, sources=[], findings=None)
    files[KEY_FILE] = msgspec.msgpack.encode(replace(key, stamp=pathless))
    # The project is not on PyPI, so its code travels in the zip.
    package = PACKAGE_FOLDER
    for file in sorted([*package.glob("**/*.py"), *package.glob("**/*.m")]):
        files[f"lib/grader/{file.relative_to(package).as_posix()}"] = file.read_bytes()
    for file in (FOLDER / "__init__.py", *sorted(FOLDER.glob("*.yaml"))):
        files[f"lib/grader/rubrics/{file.name}"] = file.read_bytes()
    write_zip(out, files)
    return (
        f"Wrote {out}. Upload it under Configure Autograder, and set the autograder points to "
        f"{points(key.rubric.max_score)}. It holds the reference, so do not give it to students."
    )
