"""The card of a student who needs a look: what has happened, and the few real choices."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.course import lapses, making, results
from grader.course.account import Account
from grader.course.classroom import Classroom
from grader.course.decisions import Accept, CheckPoints, Decision, Pick, Points, Submitted
from grader.course.records import HandIn, StoredFile
from grader.course.store import Damaged
from grader.course.views.marks import mark
from grader.course.views.rows import Row
from grader.course.wording import describe
from grader.model.submission import code_name
from grader.model.text import points
from grader.report.scoring import rescored

MAX_PICKS = 8


class Outcome(Struct):
    """A score that a student has, had or would get."""

    score: float
    uploaded: float | None = None
    """What it comes to in the gradebook, if that is another number."""
    is_partial: bool = False
    """Written answers are still to be marked."""


class Choice(Struct):
    """A button, the form that it sends, and the score that it gives if that is known."""

    label: str
    fields: dict[str, object]
    outcome: Outcome | None = None
    asks: Literal["", "points", "row", "date"] = ""
    """What has to be typed beside it."""


_TOTAL = Choice("Give this total", {"do": "total"}, asks="points")
_ZERO = Choice("Record a zero", {"do": "total", "points": 0})


class Card(Struct):
    """One question about one student. When it is answered, the next one takes its place."""

    text: str
    choices: list[Choice]
    before: Outcome | None = None
    """The score before other work came to count."""
    now: Outcome | None = None


def card_for(row: Row, classroom: Classroom) -> Card:
    """The most pressing question about this student, with the likeliest choice first."""
    cards = _Cards(row, classroom)
    return cards.with_better_handin(cards.card())


class _Cards:
    """Works out each choice's score on a copy of the student's account."""

    def __init__(self, row: Row, classroom: Classroom) -> None:
        self.row, self.account = row, row.account
        self.classroom, self.rubric = classroom, classroom.rubric

    def card(self) -> Card:
        row = self.row
        earlier = self._earlier_handin()
        back = [self._use(earlier)] if earlier else []
        before = back[0].outcome if back else None
        now = self._outcome(self.account)
        if row.is_open:
            choices = self._for_status()
            if row.mark.status not in ("graded", "needs a decision", "needs marking"):
                # There is no score, and the earlier work or its points may give one.
                kept = [choice for choice in self._keep_lapsed() if choice.outcome]
                choices = [*(kept or back), *choices]
            return Card(row.why, choices, before, now)
        if row.mark.lapsed:
            if lapses.installed_packages(self.account, row.mark.lapsed):
                back, before = [], None  # It is the same work, and no other hand-in is in question.
            return Card(self._about_lapsed(), self._for_lapsed(back), before, now)
        if row.question == "gradebook grade":
            choices = [self._keep(), self._overwrite("Overwrite it")]
            return Card(" ".join(row.remarks), choices, now=now)
        choices = [Choice("Leave it as it is", {"do": "note"}, now)]
        if row.mark.remarks:
            choices += back
        if any(self.classroom.uploads.found.get(seat.id) is not None for seat in row.seats):
            choices.append(self._keep())
        return Card(" ".join(row.remarks), choices, before if row.mark.remarks else None, now)

    def with_better_handin(self, card: Card) -> Card:
        """Where the text says that an earlier hand-in can be picked, a button does that."""
        better = self.account.handin(self.row.mark.better_handin)
        is_offered = any(choice.fields.get("do") == "pick" for choice in card.choices)
        if better and not is_offered and (self.row.is_open or not self.row.mark.lapsed):
            card.choices.append(self._use(better))
        return card

    def _about_lapsed(self) -> str:
        found, account = self.row.mark, self.account
        packages = lapses.installed_packages(account, found.lapsed)
        if packages:
            event = f"{', '.join(packages)} is installed now, so the work was graded again."
        elif account.pick:
            event = "You chose other work to be graded."
        else:
            event = "They handed in new work."
        decided = "; ".join(describe(decision, self.rubric) for decision in found.lapsed)
        others = [remark for remark in self.row.remarks if remark not in found.about_the_past]
        return " ".join([event, f"What you decided before no longer counts: {decided}.", *others])

    def _for_lapsed(self, back: list[Choice]) -> list[Choice]:
        label = "Use the new score"
        if all(making.is_mark(decision, self.rubric) for decision in self.row.mark.lapsed):
            label = "Mark the new answer afresh"
        drop = Choice(label, {"do": "drop lapsed"}, self._outcome(self.account))
        return [drop, *self._keep_lapsed(), *back]

    def _keep_lapsed(self) -> list[Choice]:
        kept = making.keepable(self.account, self.rubric) if self.row.mark.lapsed else []
        if not kept:
            return []
        what = describe(kept[0], self.rubric) if len(kept) == 1 else "my changes"
        outcome = self._outcome(making.with_lapsed_kept(self.account, self.rubric))
        if len(kept) > 1 and len(kept) < len(self.row.mark.lapsed):
            what = " and ".join(describe(decision, self.rubric) for decision in kept)
        choices = [Choice(f"Keep {what}", {"do": "keep lapsed"}, outcome)]
        deductions = [decision for decision in kept if making.is_deduction(decision)]
        if deductions and deductions != kept:
            what = " and ".join(describe(decision, self.rubric) for decision in deductions)
            account = making.with_lapsed_kept(self.account, self.rubric, only_deductions=True)
            fields: dict[str, object] = {"do": "keep deductions"}
            choices.append(Choice(f"Keep only {what}", fields, self._outcome(account)))
        return choices

    def _for_status(self) -> list[Choice]:
        retry = Choice("Grade again", {"do": "retry"})
        match self.row.status:
            case "grader failed":
                return [retry]
            case "package not installed":
                return [retry, self._accept("Accept the result"), _TOTAL]
            case "may need Matlab":
                return [_TOTAL, self._accept("Accept the result")]
            case "nothing gradable" | "several possible answers" | "file refused":
                accept = self._accept("Accept the points that I gave")
                has_points = any(isinstance(d, Points) for d in self.row.mark.decisions)
                if has_points and accept.outcome:
                    return [*self._files(), accept]
                zero = [_ZERO] if self.row.status == "nothing gradable" else []
                return [*self._files(), _TOTAL, *zero]
            case "not in the download" | "nothing handed in":
                return [_ZERO, _TOTAL, Choice("Leave without a grade", {"do": "note"})]
            case "not fetched":
                return []
            case "changed in the gradebook":
                return [self._keep(), self._overwrite("Overwrite it")]
            case "locked in the gradebook":
                return [self._keep()]
            case "not in the gradebook" | "shares a gradebook row":
                choices = [
                    Choice("Use this row", {"do": "is"}, asks="row"),
                    Choice("Remove from the class", {"do": "remove"}),
                ]
                if self.row.status == "not in the gradebook":
                    choices.append(Choice("Leave without a grade", {"do": "note"}))
                return choices
        return self._for_doubt()

    def _for_doubt(self) -> list[Choice]:
        row, account, book = self.row, self.account, self.classroom.roster.book
        if book and row.question == "namesakes":
            students = [seat.student for seat in book.candidates(account.student)]
            return [Choice(f"This is {s.label}", {"do": "is", "row": s.id}) for s in students]
        if row.question == "draft":
            leave = Choice("Leave without a grade", {"do": "note"})
            return [self._accept("Grade the draft"), _TOTAL, leave]
        if row.question == "group points":
            return [self._overwrite("Upload these points")]
        if row.question == "deduction":
            return []  # It is answered for the whole class, on the page that the card links to.
        if row.mark.needs_a_time:
            on_time = self._outcome(self._with(Submitted()))
            return [
                Choice("It came at this time", {"do": "submitted"}, asks="date"),
                Choice("Count as on time", {"do": "on time"}, on_time),
            ]
        if row.mark.questions:
            return [self._accept("Accept it without an answer"), _TOTAL]
        if row.mark.doubts_groups:
            return [Choice("Keep the costs under Groups, for everyone", {"do": "keep costs"})]
        if row.mark.doubted:
            return self._for_doubted(row.mark.doubted)
        if account.rival and account.newest:
            return [self._use(account.rival, "Use"), self._use(account.newest, "Use")]
        return [Choice("Their adjustments are right", {"do": "checked"})]

    def _for_doubted(self, old: Points) -> list[Choice]:
        account, rubric, choices = self.account, self.rubric, []
        worth = making.out_of(old, rubric)
        if not isinstance(old, CheckPoints) or (worth is not None and old.points <= worth):
            outcome = self._outcome(making.with_confirmed(account, old, rubric))
            fields = {"do": "confirm", "number": old.number}
            choices.append(Choice(f"Keep {describe(old, rubric)}", fields, outcome))
        without = making.with_withdrawn(account, [old.number])
        scaled = making.rescaled(old, rubric)
        if scaled:
            outcome = self._outcome(making.with_confirmed(without, scaled, rubric))
            fields = {"do": "rescale", "number": old.number}
            choices.append(Choice(f"Scale it to {points(scaled.points)}", fields, outcome))
        fields = {"do": "take back", "number": old.number}
        return [*choices, Choice("Take it back", fields, self._outcome(without))]

    def _accept(self, label: str) -> Choice:
        return Choice(label, {"do": "accept"}, self._outcome(self._with(Accept())))

    def _keep(self) -> Choice:
        grades = {seat.grade for seat in self.row.seats if seat.grade is not None}
        outcome = Outcome(grades.pop()) if len(grades) == 1 else None
        return Choice("Keep the gradebook's grade", {"do": "keep"}, outcome)

    def _overwrite(self, label: str) -> Choice:
        return Choice(label, {"do": "overwrite"}, self._outcome(self.account))

    def _files(self) -> list[Choice]:
        current, result = self.account.current, self.account.result
        files = [f for f in pickable(current) if not (result and result.path == f.path)]
        return [pick_of(current, file) for file in files[:MAX_PICKS]]

    def _earlier_handin(self) -> HandIn | None:
        """The other hand-in that the lapsed decisions are about, or else that scored most."""
        account, current = self.account, self.account.current
        others = [h for h in account.history if current and h.digest != current.digest]
        for decision in reversed(self.row.mark.lapsed):
            number = decision.handin if isinstance(decision, Pick) else decision.basis.handin
            handin = account.handin(number)
            if handin in others:
                return handin

        def score(handin: HandIn) -> float:
            result = account.results.get(handin.number)
            return -1 if result is None or result.score is None else result.score

        return max(reversed(others), key=score, default=None)

    def _use(self, handin: HandIn, verb: str = "Go back to") -> Choice:
        if handin is self.account.newest:
            verb = "Use"
        account = self._with(making.located(Pick(handin=handin.number), self.account))
        fields = {"do": "pick", "handin": handin.number}
        return Choice(f"{verb} hand-in {handin.number}", fields, self._stored_outcome(account))

    def _stored_outcome(self, account: Account) -> Outcome | None:
        """For work that did not count of late, and so may have been scored by an older rubric."""
        current, result = account.current, account.result
        if not (current and result and self.classroom.grading.has_result(account)):
            return None
        try:
            report = self.classroom.graded_report(self.row.key, current.number)
        except Damaged:
            return None
        if report:
            result = results.summarised(result, rescored(report, self.rubric), b"")
        return self._outcome(replace(account, results={current.number: result}))

    def _with(self, decision: Decision) -> Account:
        decision = making.based_on(decision, self.account, self.rubric)
        return making.with_decision(self.account, decision)

    def _outcome(self, account: Account) -> Outcome | None:
        found, book = mark(self.rubric, account), self.classroom.roster.book
        if found.score is None:
            return None if found.so_far is None else Outcome(found.so_far, is_partial=True)
        uploaded = book.scale(found.score, self.rubric.max_score).value if book else found.score
        return Outcome(found.score, None if uploaded == found.score else uploaded)


def pickable(handin: HandIn | None) -> list[StoredFile]:
    """The programs and notebooks of a hand-in, any of which could be chosen for grading."""
    return [f for f in handin.files if f.blob and code_name(f.path[-1])] if handin else []


def pick_of(handin: HandIn | None, file: StoredFile) -> Choice:
    """The button that has this file graded."""
    assert handin
    # Two uploads may hold the same path, and then only the place in the download tells them apart.
    is_unique = sum(other.path == file.path for other in handin.files) == 1
    name = "/".join(file.path) if is_unique else file.origin
    return Choice(f"Grade {name}", {"do": "pick", "handin": handin.number, "file": name})
