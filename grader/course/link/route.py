"""Whether a run fetches, and the guard against mixing the link with downloaded files.

Moodle numbers the same student differently on the two routes, so a mix could swap two grades.
"""

from grader.course.link.book import Linked
from grader.course.link.interface import Address
from grader.course.options import Request
from grader.course.records import Export, Options
from grader.course.store import Ledger
from grader.model.errors import GradeError


def address_to_fetch(ledger: Ledger, request: Request, linked: Linked | None) -> Address | None:
    """The assignment that this run fetches from, if any."""
    folder = request.folder
    if not request.address and ledger.is_damaged(Linked):
        raise GradeError(f"The record of the link in {folder} is damaged. Give its address again.")
    if not (request.address or linked):
        return None
    if request.gradebook or request.column or (request.sources and not request.student):
        raise GradeError(
            "A class that is graded from an address takes no download and no --gradebook. Add one"
            " student's files with --student, or choose another -o folder."
        )
    if not request.address:
        return linked.address if linked and request.fetch and not request.sources else None
    from grader.course.link.systems import parse_address

    address = parse_address(request.address)
    if linked and linked.address != address and not _has_moved(linked, address, request):
        raise GradeError(
            f"{folder} holds “{linked.snapshot.title}” from {linked.address.site}, which has"
            " another address. Choose another -o folder. If the site has moved, add"
            " --same-assignment."
        )
    has_class = ledger.get(Options) or ledger.get(Export) or ledger.accounts()
    if has_class and not (linked or ledger.is_damaged(Linked)):
        raise GradeError(
            f"{folder} holds a class that was graded from files. Choose another -o folder."
        )
    if not (has_class or request.rubric):
        raise GradeError("Say which assignment to grade it by, such as --rubric hw3.")
    return address


def _has_moved(linked: Linked, address: Address, request: Request) -> bool:
    old = linked.address
    is_alike = (old.system, old.assignment) == (address.system, address.assignment)
    return request.same_assignment and is_alike
