"""What puts faulty functions right for a trial: edits that were found, loans, or both."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from grader.grading.attribute.progress import Mend
from grader.grading.attribute.search import Search
from grader.grading.attribute.state import States
from grader.model.rubric import Check
from grader.sandbox.patches import Loan, Patch


class Remedies(Struct, frozen=True):
    """One mend for each of some searches, and a loan for some functions."""

    mends: Mapping[Search, Mend] = {}
    loans: Mapping[str, Loan] = {}

    @classmethod
    def best_mends(cls, states: States) -> "Remedies":
        """The likeliest edit of each search that has found one."""
        mends = {}
        for state in states.values():
            for search in state.searches:
                if search.mends:
                    mends[search] = search.mends[0]
        return cls(mends)

    @property
    def functions(self) -> list[str]:
        """The functions that are put right."""
        return list(dict.fromkeys([*(search.function for search in self.mends), *self.loans]))

    @property
    def learned_from(self) -> tuple[Check, ...]:
        """The checks on which the edits were found."""
        return tuple(search.trial.check for search in self.mends)

    @property
    def patch(self) -> Patch:
        edits = dict.fromkeys(edit for mend in self.mends.values() for edit in mend.edits)
        return Patch(tuple(edits), tuple(self.loans.values()))

    def only(self, functions: Iterable[str]) -> "Remedies":
        kept = set(functions)
        return Remedies(
            {search: mend for search, mend in self.mends.items() if search.function in kept},
            {name: loan for name, loan in self.loans.items() if name in kept},
        )

    def without(self, function: str) -> "Remedies":
        return self.only(name for name in self.functions if name != function)

    def with_mend(self, search: Search, mend: Mend) -> "Remedies":
        """The same, with another of that search's edits."""
        return Remedies({**self.mends, search: mend}, self.loans)

    def lending_the_rest(self, loans: Mapping[str, Loan]) -> "Remedies":
        """The same edits, and loans for the functions that have none."""
        edited = self.functions
        rest = {name: loan for name, loan in loans.items() if name not in edited}
        return Remedies(self.mends, rest)
