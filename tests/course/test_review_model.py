"""Every action of `grade review` in a random order, through its forms, against a simple model.

Forms are sent twice, and sent again much later. Undo and redo are, in the model, whole copies.
"""

import copy
import csv
import random
import re
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest
from classroom import PDF, canvas_export, work, zipped
from reviewer import ORIGIN, reviewing

CODERS = (101, 102)
BY_HAND, ABSENT, TWO_FILES, NO_PACKAGE, CHANGED, FREE_ROW, STRANGER = *range(103, 109), 777
EXPORTED = 11.11
SEEDS = (1, 2, 3)


@dataclass
class Work:
    """A hand-in, and what was decided about it."""

    quality: int | None
    answer: str = ""
    total: tuple[float, float] | None = None  # with what it was out of
    amount: float = 0
    double: tuple[float, str] | None = None  # with "own" or "group"


@dataclass
class Model:
    works: dict = field(default_factory=dict)  # each student's, oldest first
    counts: dict = field(default_factory=dict)  # the index of the one that counts
    marks: dict = field(default_factory=dict)  # by answer: points, or a saved comment's text
    comments: dict = field(default_factory=dict)  # points, by text
    deleted: set = field(default_factory=set)
    half: int = 20
    accepted: bool = False
    overwrite: bool = False
    stranger: str = ""  # or "seated", or "removed"

    @property
    def out_of(self):
        return 80 + self.half

    def work(self, id):
        return self.works[id][self.counts.get(id, 0)]

    def is_doubted(self, id):
        points, out_of = self.work(id).total or (0, 0)
        return points > 0 and out_of != self.out_of

    def score(self, id):
        own = self.work(id)
        if own.total:
            return None if self.is_doubted(id) else max(0, own.total[0] + own.amount)
        if own.quality is None or own.answer not in self.marks:
            return None
        if id == NO_PACKAGE and not self.accepted:
            return None
        mark = self.marks[own.answer]
        double = own.double[0] if own.double else 60 * (own.quality >= 60)
        half = self.half * (own.quality in (40, 100))
        return max(0, double + half + self.comments.get(mark, mark) + own.amount)

    def upload(self):
        scores = {id: self.score(id) for id in self.works}
        stranger = scores.pop(STRANGER)
        if self.stranger == "seated":
            scores[FREE_ROW] = stranger
        if not self.overwrite:
            del scores[CHANGED]
        return {
            id: round(score / self.out_of * 100, 2)
            for id, score in scores.items()
            if score is not None
        }


def code(own, note=""):
    return work(own.quality, note) + f"ANSWERS = {{'why': '{own.answer}'}}\n"


class Session:
    """An instructor who presses buttons at random. Each `do_` method is one thing to try."""

    def __init__(self, course, seed, stack):
        self.course, self.random, self.stack = course, random.Random(seed), stack
        self.pressed, self.serial = set(), 1000
        qualities = {101: 0, 102: 40, NO_PACKAGE: 60, CHANGED: 100, STRANGER: 60}
        qualities |= dict.fromkeys([BY_HAND, ABSENT, TWO_FILES])
        self.model = model = Model({id: [Work(q, f"by {id}")] for id, q in qualities.items()})
        files = {
            f"s{id}_{id}_{id}_hw.py": code(model.work(id)) for id in (*CODERS, CHANGED, STRANGER)
        }
        needy = code(model.work(NO_PACKAGE)).replace("return x / 3", "import fastmaths")
        both = {f"{q}.py": code(Work(q, f"by {TWO_FILES}")) for q in (60, 100)}
        files[f"s{NO_PACKAGE}_{NO_PACKAGE}_2_hw.py"], files[f"b_{BY_HAND}_3_hw.pdf"] = needy, PDF
        files[f"s{TWO_FILES}_{TWO_FILES}_4_hw.zip"] = zipped(both)
        grades = dict.fromkeys(range(101, 109), "")
        course.set_rubric(model.half, question=True)
        course.write({"export.csv": canvas_export(grades)})
        course.start(course.download("d.zip", files), "--gradebook", "export.csv")
        course.write({"export.csv": canvas_export(grades | {CHANGED: EXPORTED})})
        self.restart("--gradebook", "export.csv")

    def restart(self, *arguments):
        self.stack.close()
        if arguments:
            self.course.update(*arguments)
        self.app = self.stack.enter_context(reviewing(self.course))
        self.past, self.future = [], []

    def press(self, page, label, within="", **typed):
        """Press the button, if the page has it. The caller then changes the model."""
        page = self.app.get(page) if isinstance(page, str) else page
        if not page.find(label, within):
            return False
        [(text, action, fields)] = page.find(label, within)
        self.app.press(page, label, within, **typed)
        if self.random.random() < 0.3:
            self.app.send(*self.app.sent[-1])
        self.pressed.add(fields.get("do") or action.split("/")[2])
        if label not in ("↶", "↷", "Grade again"):
            self.past.append(copy.deepcopy(self.model))
            self.future = []
        self.shown = re.search(r"→ ([\d.]+)( so far)?", text)
        return True

    def choose(self, id, label, **typed):
        return self.press("/look", label, self.app.id(id), **typed)

    def check_promise(self, id):
        """The last button gave the score that it showed."""
        if self.shown and not self.shown[2]:
            assert float(self.shown[1]) == pytest.approx(self.model.score(id))

    def some(self, *choices):
        return self.random.choice(choices)

    def do_set_a_check(self):
        id, points = self.some(*CODERS), self.some(5, 15, 25)
        page = self.app.page_of(id)
        if self.model.work(id).total is None:
            second_tab = self.app.page_of(id)
            assert self.press(page, "Set", "double", points=points)
            self.app.press(second_tab, "Set", "double", points=1, status=409)
            self.app.sent.pop()
            self.model.work(id).double = points, "own"

    def do_take_off(self):
        id, points = self.some(*CODERS), self.some(-2.5, -10)
        typed = str(points).replace(".", ",")
        assert self.press(self.app.page_of(id), "Add or take off|the amount", points=typed)
        self.model.work(id).amount = points

    def do_give_a_total(self):
        id, points = self.some(*CODERS, BY_HAND, ABSENT), self.some(0, 25, 80)
        assert self.press(self.app.page_of(id), "Give a total|Change the total", points=points)
        own = self.model.work(id)
        own.total, own.amount = (points, self.model.out_of), 0

    def do_record_a_zero(self):
        if self.choose(ABSENT, "Record a zero"):
            self.model.work(ABSENT).total = 0, self.model.out_of

    def do_take_back(self):
        id = self.some(*CODERS, BY_HAND, ABSENT)
        page, own = self.app.page_of(id), self.model.work(id)
        kinds = {"A total": ("total", None), "off": ("amount", 0), "“Double”": ("double", None)}
        items = re.findall(r'(?s)class="what">([^<]*)<div.*?name="number" value="(\d+)"', page.html)
        for words, number in self.random.sample(items, len(items)):
            for sign, (name, nothing) in kinds.items():
                if sign in words and self.press(page, "^Take back", ("number", number)):
                    return setattr(own, name, nothing)
        return None

    def do_comment_and_leave(self):
        assert self.press(self.app.page_of(self.some(*CODERS)), "Save the comment", comment="Hm")
        self.choose(ABSENT, "Leave without a grade")

    def do_decide_for_the_group(self):
        members = [own for own in map(self.model.work, CODERS) if own.quality < 60]
        members = [own for own in members if own.total is None]
        points, page = self.some(10, 30), self.app.get("/groups/double")
        following = [own for own in members if own.double and own.double[1] == "group"]
        waiting = [own for own in members if own.double is None]
        same = [fields for text, _, fields in page.buttons if text == "Give them the same"]
        if same and self.press(page, "Give them the same"):
            changed, points = waiting, float(same[0]["points"])
        elif self.some(True, False) and self.press(page, "Take back"):
            changed, points = following, None
        else:
            changed = waiting + following
            assert self.press(page, "Give to|Change for", points=points) == bool(changed)
        for own in changed:
            own.double = points and (points, "group")

    def do_mark(self):
        model = self.model
        students = [*CODERS, TWO_FILES, NO_PACKAGE, CHANGED]
        for id in self.random.sample(students + [STRANGER] * (model.stranger != "removed"), 3):
            own = model.work(id)
            if own.quality is None or own.total:
                continue
            page = f"/marking/why/{self.app.id(id)}"
            saved = sorted(model.comments.keys() - model.deleted)
            mark = self.some(20, 0, "new", *saved[-2:])
            if mark == "new":
                self.serial += 1
                mark = f"Comment {self.serial}"
                assert self.press(page, "^Save", points=7, comment=mark)
                model.comments[mark] = 7
            else:
                assert self.press(page, {20: "Full marks", 0: "No points"}.get(mark, mark))
            model.marks[own.answer] = mark

    def do_edit_a_comment(self):
        saved = sorted(self.model.comments.keys() - self.model.deleted)
        if not saved:
            return
        text, page = self.some(*saved), f"/marking/why/{self.app.id(CHANGED)}"
        if self.some(True, True, False):
            points = self.some(3, 12)
            assert self.press(page, "^Change$", text, points=points)
            self.model.comments[text] = points
        else:
            assert self.press(page, "^Delete$", text)
            self.model.deleted.add(text)

    def do_pick_a_file(self):
        quality = self.some(60, 100)
        if self.press(self.app.page_of(TWO_FILES), "Grade this file", f"hw.zip/{quality}.py"):
            # The other file has the same answer, so its mark stays.
            self.model.work(TWO_FILES).quality = quality

    def do_settle_the_package(self):
        if self.choose(NO_PACKAGE, "Grade again"):
            assert self.choose(NO_PACKAGE, "Accept the result")
            self.model.accepted = True
            self.check_promise(NO_PACKAGE)

    def do_settle_the_gradebook(self):
        overwrite = self.some(True, False)
        if self.choose(CHANGED, "Overwrite" if overwrite else "Keep the gradebook"):
            self.model.overwrite = overwrite

    def do_settle_the_stranger(self):
        if self.model.stranger == "removed":
            assert self.press("/students", "Put s777 back")
            self.model.stranger = ""
        elif not self.model.stranger and self.some(True, False, False):
            assert self.choose(STRANGER, "Use this row", row=f"u{FREE_ROW}")
            self.model.stranger = "seated"
        elif not self.model.stranger:
            assert self.choose(STRANGER, "Remove from the class")
            self.model.stranger = "removed"

    def do_undo(self):
        for _ in range(self.some(1, 1, 3)):
            assert self.press("/", "↶") == bool(self.past)
            if self.past:
                self.future.append(self.model)
                self.model = self.past.pop()
        if self.future and self.some(True, False):
            self.do_redo()

    def do_redo(self):
        assert self.press("/", "↷") == bool(self.future)
        if self.future:
            self.past.append(self.model)
            self.model = self.future.pop()

    def do_send_old_forms_again(self):
        for form in self.random.sample(self.app.sent, min(3, len(self.app.sent))):
            self.app.client.post(form[0], base_url=ORIGIN, data=form[1], headers={"Origin": ORIGIN})

    def do_go_to_another_handin(self):
        id = self.some(*CODERS)
        index = self.random.randrange(len(self.model.works[id]))
        if self.press(self.app.page_of(id), "Use this one", ("handin", str(index + 1))):
            self.model.counts[id] = index

    def do_resubmit(self):
        id, model = self.some(*CODERS), self.model
        self.settle_doubt(id)
        self.choose(id, "Use the new score|afresh")
        self.serial += 1
        old, before = model.work(id), model.counts.get(id, 0)
        new = Work(self.some(0, 40, 60, 100), self.some(old.answer, f"new {self.serial}"))
        files = {f"s{id}_{id}_{self.serial}_hw.py": code(new, self.serial)}
        self.restart(self.course.download("d.zip", files))
        model.works[id].append(new)
        model.counts[id] = len(model.works[id]) - 1
        self.check()
        lapsed = self.app.page_of(id).text.partition("no longer counts")[2].partition("Before")[0]
        keep = "^Keep(?! only)"
        label = self.some("Use the new score|afresh", keep, f"Go back to hand-in {before + 1}")
        if not self.choose(id, label):
            return
        if label == keep:
            new.total = old.total and (old.total[0], model.out_of)
            is_fixed = old.quality < 60 <= new.quality
            new.amount, new.double = old.amount, None if is_fixed else old.double
            if re.match(r"[^.]*points for “Say why”", re.sub(r"\d\.\d", "", lapsed)):
                model.marks[new.answer] = model.marks[old.answer]
        elif label.startswith("Go back"):
            model.counts[id] = before
        self.check_promise(id)

    def do_change_the_rubric(self):
        self.model.half = 60 - self.model.half
        self.stack.close()
        self.course.set_rubric(self.model.half, question=True)
        self.restart()
        self.check()
        for id in (*CODERS, BY_HAND, ABSENT):
            self.settle_doubt(id)

    def settle_doubt(self, id):
        if not self.model.is_doubted(id):
            return
        own, now = self.model.work(id), self.model.out_of
        points, then = own.total
        totals = {
            "Keep a total": (points, now),
            "Scale it": (round(points * now / then, 2), now),
            "Take it back": None,
        }
        label = self.some(*totals)
        assert self.choose(id, label)
        own.total = totals[label]
        self.check_promise(id)

    def check(self):
        address = f"{self.app.root}/files/upload.csv"
        text = self.app.client.get(address, base_url=ORIGIN, buffered=True).text
        rows = [row for row in csv.reader(text.splitlines()) if row[1].isdigit() and row[-1]]
        uploaded = {int(row[1]): float(row[-1]) for row in rows if float(row[-1]) != EXPORTED}
        assert uploaded == pytest.approx(self.model.upload())


# What each form that changes something is known by: its field `do`, or else its address.
ACTIONS = {
    *("check", "amount", "total", "remark", "take back", "pick", "note", "accept", "retry"),
    *("keep lapsed", "drop lapsed", "confirm", "rescale", "keep", "overwrite", "is", "remove"),
    *("points", "extend", "marking", "comments", "students", "undo", "redo"),
}


def test_any_order_of_actions_gives_the_models_upload(course, monkeypatch):
    monkeypatch.setattr("grader.review.shared_class.QUIET_SECONDS", 0)
    steps = [name for name in dir(Session) if name.startswith("do_")]
    pressed = set()
    for seed in SEEDS:
        own = type(course)(course.root / str(seed))
        with ExitStack() as stack:
            session = Session(own, seed, stack)
            for _ in range(3):
                for step in session.random.sample(steps, len(steps)):
                    print(seed, step)
                    getattr(session, step)()
                    session.check()
        pressed |= session.pressed
    assert pressed == ACTIONS
