"""The `grade` command's entry point: streams, errors and the exit status."""

import os
import sys

from grader.errors import GradeError

COULD_NOT_GRADE, INTERRUPTED = 2, 130


def main(argv: list[str]) -> int:
    from grader.cli.arguments import parse
    from grader.text import printable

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
    print(f"grade: {printable(message)}", file=sys.stderr)
    return COULD_NOT_GRADE


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # The judge's arrays are tiny, so BLAS threads would only cost their start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(main(sys.argv[1:]))
