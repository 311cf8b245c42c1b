"""`python -m grader` is the `grade` command."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first on the path, where a submission may be named numpy.py.
    here = os.getcwd()  # noqa: PTH109
    sys.path[:] = [path for path in sys.path if path not in ("", here)]
    from grader.cli.main import run

    run()
