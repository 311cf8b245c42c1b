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
    double: float | None = None

    @property
    def slips(self):
        made = {"double": self.quality in (0, 40), "half": self.quality in (0, 60)}
        return [slip for slip in made if made[slip]]


@dataclass
class Model:
    works: dict = field(default_factory=dict)  # each student's, oldest first
    counts: dict = field(default_factory=dict)  # the index of the one that counts
    marks: dict = field(default_factory=dict)  # by answer: points, or a set of items' numbers
    marked_by: dict = field(default_factory=dict)  # by answer
    items: dict = field(default_factory=dict)  # points, by number, without the deleted
    from_full: bool = False
    costs: dict = field(default_factory=dict)  # by slip, with what `half` was worth
    merged: bool = False
    taken_out: set = field(default_factory=set)  # of students and slips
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

    def with_merged(self, slip):
        return ["double", "half"] if self.merged else [slip]

    def grouped_slips(self, id):
        if id == NO_PACKAGE:
            return []
        return [slip for slip in self.work(id).slips if (id, slip) not in self.taken_out]

    def waits_for_cost(self, id):
        cost, half = self.costs.get("half", (0, 0))
        is_outdated = cost > 0 and half != self.half
        return is_outdated and "half" in self.grouped_slips(id) and not self.work(id).total

    def earned(self, id):
        """The points for `double` and `half`. Two slips of a merged group share one cost."""
        points, paid = {"double": 60, "half": self.half}, 0
        for slip in self.work(id).slips:
            lost = points[slip]
            if slip in self.costs and slip in self.grouped_slips(id):
                lost = min(lost, self.costs[slip][0] - paid)
                paid += lost * self.merged
            points[slip] -= lost
        return (self.work(id).double or points["double"]) + points["half"]

    def score(self, id):
        own = self.work(id)
        if own.total:
            return None if self.is_doubted(id) else max(0, own.total[0] + own.amount)
        if own.quality is None or own.answer not in self.marks:
            return None
        if id == NO_PACKAGE and not self.accepted:
            return None
        if self.waits_for_cost(id):
            return None
        mark = self.marks[own.answer]
        if isinstance(mark, set):
            mark = min(20, max(0, 20 * self.from_full + sum(self.items[n] for n in mark)))
        return max(0, self.earned(id) + mark + own.amount)

    def set_item(self, number, points):
        self.items[number] = points
        if len(self.items) == 1:
            self.from_full = points < 0

    def delete_item(self, number):
        del self.items[number]
        for answer, mark in list(self.marks.items()):
            if mark == {number}:
                del self.marks[answer]
            elif isinstance(mark, set):
                self.marks[answer] = mark - {number}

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

    def __init__(self, course, seed, stack, pressed):
        self.course, self.random, self.stack = course, random.Random(seed), stack
        self.pressed, self.serial, self.app = pressed, 1000, None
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
        """Run `grade`, with the app stopped or beside it. Another marker then sits down."""
        if self.app and self.some(True, False):
            with self.app.beside():
                self.course.update(*arguments)
            self.pressed.add("beside")
        else:
            self.stack.close()
            if arguments:
                self.course.update(*arguments)
            self.app = self.stack.enter_context(reviewing(self.course))
        self.name = f"Marker {self.serial}"
        self.app = self.app.colleague(self.name)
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

    def untried(self, choices):
        """Of choices that are seldom offered, by their action, a new one if there is any."""
        new = [choice for action, choice in choices.items() if action not in self.pressed]
        return self.some(*(new or choices.values()))

    def do_set_a_check(self):
        id, points = self.some(*CODERS), self.some(5, 15, 25)
        page = self.app.page_of(id)
        if self.model.work(id).total is None:
            second_tab = self.app.page_of(id)
            assert self.press(page, "Set", "double", points=points)
            self.app.press(second_tab, "Set", "double", points=1, status=409)
            self.app.sent.pop()
            self.model.work(id).double = points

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

    def present(self):
        return [*CODERS, TWO_FILES, *[STRANGER] * (self.model.stranger != "removed")]

    def makers(self, slip):
        """Those who are in the slip's group."""
        return [id for id in self.present() if slip in self.model.grouped_slips(id)]

    def group_of(self, id, slip):
        """The group's page, by the link beside the student's check."""
        html = self.app.page_of(id).html.partition(f'data-check="{slip}"')[2]
        return re.search(r'(/groups/\w+)"', html)[1]

    def do_set_what_a_slip_costs(self):
        model = self.model
        for slip in ("double", "half"):
            if not self.makers(slip):
                continue
            page, cost = self.group_of(self.makers(slip)[0], slip), self.some(0, 7.5, 20)
            if slip in model.costs and self.some(True, False, False):
                assert self.press(page, "Take back")
                for each in model.with_merged(slip):
                    del model.costs[each]
            else:
                assert self.press(page, "Set the cost", points=cost)
                model.costs |= dict.fromkeys(model.with_merged(slip), (cost, model.half))

    def do_merge_or_separate(self):
        model, slips = self.model, self.random.sample(["double", "half"], 2)
        if not all(map(self.makers, slips)):
            return
        page, other = (self.group_of(self.makers(slip)[0], slip) for slip in slips)
        if model.merged:
            assert self.press(page, "Separate again")
            model.merged = False
            return
        costs = [model.costs[slip] for slip in slips if slip in model.costs]
        typed = {"other": other.rpartition("/")[2]}
        if len({cost for cost, _ in costs}) > 1:
            question = self.app.press(page, "Merge with", status=422, **typed)
            self.app.sent.pop()
            assert self.press(question, "Merge all the same")
        else:
            assert self.press(page, "Merge with", **typed)
        model.merged, model.costs = True, dict.fromkeys(slips, costs[0]) if costs else {}

    def do_take_out_or_put_back(self):
        model, id = self.model, self.some(*CODERS)
        if "double" not in model.work(id).slips:
            return
        page = self.group_of(id, "double")
        own = {(id, slip) for slip in model.with_merged("double") if slip in model.work(id).slips}
        if (id, "double") in model.taken_out:
            assert self.press(page, "Put back", self.app.id(id))
            model.taken_out -= own
        else:
            assert self.press(page, "Take out", self.app.id(id))
            model.taken_out |= own

    def do_mark(self):
        model = self.model
        students = [*CODERS, TWO_FILES, NO_PACKAGE, CHANGED]
        for id in self.random.sample(students + [STRANGER] * (model.stranger != "removed"), 3):
            own = model.work(id)
            if own.quality is None or own.total:
                continue
            page, mark = self.app.get(self.app.answer_of(id)), self.some(20, 0, 7.5, *[None] * 4)
            if mark is None and model.items:
                mark = {self.some(*model.items), self.some(*model.items)}
                ticks = {f"item-{n}": "on" if n in mark else None for n in model.items}
                assert self.press(page, "^Save", "/marking/", points="", **ticks)
            elif mark == 7.5:
                ticks = {f"item-{n}": None for n in model.items}
                assert self.press(page, "^Save", "/marking/", points="7,5", **ticks)
            else:
                mark = mark or 0
                assert self.press(page, "Full marks" if mark else "No points")
            model.marks[own.answer], model.marked_by[own.answer] = mark, self.name

    def do_let_a_colleague_mark_and_undo(self):
        """Their Undo passes over a mark that has been replaced, and over others' actions."""
        colleague, model = self.app.colleague("Colleague"), self.model
        colleague.press(colleague.answer_of(CHANGED), "Full marks")
        assert self.app.row(CHANGED).mark.given["why"].by == "Colleague"
        if self.some(True, False):
            self.do_take_off()
            colleague.press("/", "↶")
            return
        answer = model.work(CHANGED).answer
        model.marks[answer], model.marked_by[answer] = 20, "Colleague"
        # The model's copies know nothing of that mark, so a new marker goes on from here.
        self.app, self.past, self.future = self.app.colleague(self.name), [], []
        assert self.press(self.app.answer_of(CHANGED), "No points")
        model.marks[answer], model.marked_by[answer] = 0, self.name
        colleague.press("/", "↶", status=409)

    def do_add_items(self):
        for _ in range(2):
            self.serial += 1
            page, points = self.app.answer_of(CHANGED), self.some(-12, -3, 4, 15)
            assert self.press(page, "^Add$", points=points, comment=f"Item {self.serial}")
            number = re.findall(r'name="item-(\d+)"', self.app.get(page).html)[-1]
            self.model.set_item(int(number), points)

    def do_edit_the_items(self):
        model, page = self.model, self.app.get(self.app.answer_of(CHANGED))
        if not model.items:
            return
        number, what = self.some(*model.items), self.some("change", "change", "delete", "start")
        address = f"{self.app.root}/items/why/{'start' if what == 'start' else number}"
        # Each of these forms says yes beforehand to the question that it may bring.
        page.buttons = [(t, a, f | {"sure": "yes"}) for t, a, f in page.buttons if a == address]
        if what == "change":
            points = self.some(-8, 3, 12)
            assert self.press(page, "^Change$", points=points)
            model.set_item(number, points)
        elif what == "delete":
            assert self.press(page, "^Delete$")
            model.delete_item(number)
        else:
            assert self.press(page, "^Count from")
            model.from_full = not model.from_full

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
        overwrite = self.untried({"overwrite": True, "keep": False})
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
        self.settle_costs()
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
                model.marked_by[new.answer] = self.name
        elif label.startswith("Go back"):
            model.counts[id] = before
        self.check_promise(id)

    def do_change_the_rubric(self):
        self.model.half = 60 - self.model.half
        self.course.set_rubric(self.model.half, question=True)
        self.restart()
        self.check()
        for id in (*CODERS, BY_HAND, ABSENT):
            self.settle_doubt(id)

    def settle_costs(self):
        model = self.model
        waiting = [id for id in self.present() if model.waits_for_cost(id)]
        if not waiting:
            return
        if not self.choose(waiting[0], "Keep the cost"):
            assert self.press(self.group_of(waiting[0], "half"), "Set the cost")
        for slip in model.with_merged("half"):
            model.costs[slip] = model.costs[slip][0], model.half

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
        label = self.untried(dict(zip(("confirm", "rescale", "take back"), totals, strict=True)))
        assert self.choose(id, label)
        own.total = totals[label]
        self.check_promise(id)

    def check(self):
        address = f"{self.app.root}/files/upload.csv"
        text = self.app.client.get(address, base_url=ORIGIN, buffered=True).text
        rows = [row for row in csv.reader(text.splitlines()) if row[1].isdigit() and row[-1]]
        uploaded = {int(row[1]): float(row[-1]) for row in rows if float(row[-1]) != EXPORTED}
        assert uploaded == pytest.approx(self.model.upload())
        for id in self.present():
            mark = self.app.row(id).mark.given.get("why")
            assert not mark or mark.by == self.model.marked_by[self.model.work(id).answer]


# What each form that changes something is known by: its field `do`, or else its address.
ACTIONS = {
    *("check", "amount", "total", "remark", "take back", "pick", "note", "accept", "retry"),
    *("keep lapsed", "drop lapsed", "confirm", "rescale", "keep", "overwrite", "is", "remove"),
    *("cost", "no cost", "merge", "separate", "take out", "put back", "keep costs"),
    *("marking", "items", "students", "undo", "redo", "beside"),
}


def test_any_order_of_actions_gives_the_models_upload(course, monkeypatch):
    monkeypatch.setattr("grader.review.shared_class.QUIET_SECONDS", 0)
    steps = [name for name in dir(Session) if name.startswith("do_")]
    pressed = set()
    for seed in SEEDS:
        own = type(course)(course.root / str(seed))
        with ExitStack() as stack:
            session = Session(own, seed, stack, pressed)
            for _ in range(3):
                for step in session.random.sample(steps, len(steps)):
                    print(seed, step)
                    getattr(session, step)()
                    session.check()
                    session.settle_costs()
    assert pressed == ACTIONS
