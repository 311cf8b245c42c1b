"""How far a class run has got, on standard error."""

import sys
import time


class Progress:
    """One line that a terminal redraws, or a line now and then in a log."""

    def __init__(self, total: int, doing: str = "Grading", unit: str = "students") -> None:
        """A `total` of 0 is one that is not known."""
        self._doing, self._unit = doing, unit
        self.total, self.done, self.live = total, 0, sys.stderr.isatty()
        self._shown = time.monotonic()
        self.show()

    def advance(self, count: int = 1) -> None:
        self.done += count
        if self.done == self.total or time.monotonic() - self._shown > (0.1 if self.live else 2):
            self._shown = time.monotonic()
            self.show()

    def close(self) -> None:
        if self.live:
            self.show()
            print(file=sys.stderr)

    @property
    def line(self) -> str:
        out_of = f" of {self.total}" if self.total else ""
        return f"{self._doing}: {self.done}{out_of} {self._unit}"

    def show(self) -> None:
        line = self.line
        print(f"\r{line}" if self.live else f"{line}\n", end="", file=sys.stderr, flush=True)
