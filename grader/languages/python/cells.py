"""Where `search` still finds what is now in `grader.source.cells`."""

from grader.source.cells import first_path, read_cells

__all__ = ["first_path", "read_cells"]
