"""What a failed check showed, in parts, so that a report can lay them out and mark them."""

from msgspec import Struct


class Piece(Struct, frozen=True):
    """A run of text in a value that is written out: a number, or what stands between two."""

    text: str
    differs: bool = False


class Difference(Struct, frozen=True):
    """A wrong array or number beside the right one. Matching pieces are equally wide."""

    name: str
    """As Python would index it, such as `grads['W1']` or `J_history[3:8]`."""
    returned: list[Piece]
    expected: list[Piece]
    remark: str = ""


class Evidence(Struct, frozen=True):
    """All but `subject` may be empty. Without an `outcome`, the check's message says it all."""

    subject: str
    """What the student wrote that is tried, which for a scenario is not the scenario's name."""
    call: str = ""
    outcome: str = ""
    """What came of the call, in words."""
    differences: list[Difference] = []
    """The same as `outcome`, where numbers are all that is wrong."""
    leniency: str = ""
    """Why only a part of the points is lost."""
    plot: str = ""
    """For a question, the title of the plot from which it is answered."""
    caveat: str = ""
    """Which other slips may show in the call."""
