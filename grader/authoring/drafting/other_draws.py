"""Running a test as it would go for right code that draws its random numbers in another way."""

import sys
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from grader.model.chance import seeded
from grader.model.seeds import other_seeds


@contextmanager
def with_other_draws(files: Container[str], seed: int) -> Iterator[None]:
    """Code in these files gets other random numbers. Its caller keeps those that it has seeded."""
    outermost: FrameType | None = None
    calls = 0

    def watch(frame: FrameType, event: str, argument: object) -> None:
        nonlocal outermost, calls
        if event == "call" and outermost is None and frame.f_code.co_filename in files:
            outermost, calls = frame, calls + 1
            inside.enter_context(seeded(hash((seed, calls)) % 2**32))
            inside.enter_context(other_seeds())
        elif event == "return" and frame is outermost:
            outermost = None
            inside.close()

    before = sys.getprofile()
    with ExitStack() as inside:
        sys.setprofile(watch)
        try:
            yield
        finally:
            sys.setprofile(before)
