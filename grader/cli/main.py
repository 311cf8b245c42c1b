"""The `grade` command's entry point: streams, errors and the exit status."""

import gc
import os
import sys
import warnings

from grader.languages import DEFAULT_SERVER
from grader.model.errors import GradeError
from grader.sandbox.launch import start_early

COULD_NOT_GRADE, INTERRUPTED = 2, 130


def main(argv: list[str]) -> int:
    """Run the command with these arguments, and return its exit status.

    An error is printed as one message. With GRADER_DEBUG set, a bug of ours raises instead.
    """
    from grader.cli.arguments import parse
    from grader.course.link.token import take_from_environment
    from grader.model.text import printable

    take_from_environment()
    if not sys.warnoptions:
        # A library's notice about the reference would be repeated for each of its calls.
        warnings.filterwarnings("ignore", category=FutureWarning)
    try:
        arguments = parse(argv)
        from grader.cli import commands

        status: int = getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("\ngrade: stopped.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        return COULD_NOT_GRADE
    except (GradeError, OSError) as error:
        message = str(error)
    except Exception as error:
        if os.environ.get("GRADER_DEBUG"):
            raise
        message = f"A fault in the grader itself: {error!r}. GRADER_DEBUG=1 shows where."
    print(f"grade: {printable(message)}", file=sys.stderr, flush=True)
    return COULD_NOT_GRADE


def expand_wildcards(words: list[str]) -> list[str]:
    """Replace each word that has * or ? by the paths that match it, as Windows' shells do not."""
    import glob

    expanded = []
    for word in words:
        is_pattern = "*" in word or "?" in word
        # On Windows a bracket is an ordinary character.
        matches = glob.glob(word.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [word]
    return expanded


def run() -> None:
    """The console script: set up this process, call `main`, and exit."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # The judge's arrays are tiny, so BLAS threads would only cost their start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    argv = expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    # A guess, made before parsing so that the zygote starts sooner. Either answer is safe.
    programs = sum(word.lower().endswith((".py", ".ipynb", ".m", ".mlx")) for word in argv)
    one_file = programs - argv.count("--with") == 1 or "--one" in argv
    if one_file:
        start_early(DEFAULT_SERVER)
    # Importing makes many objects and no garbage, so collect seldom.
    gc.set_threshold(200_000)
    status = main(argv)
    if one_file:
        # All is written and flushed, and taking NumPy apart would add a tenth to the run.
        os._exit(status)
    sys.exit(status)
