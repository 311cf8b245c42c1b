"""Any order of downloads, decisions, late policies, rubric edits and exports, against a model."""

import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from classroom import PDF, Course, canvas_export, listed, work
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from reviewer import reviewing

IDS = (101, 102, 103)
students = st.sampled_from(IDS)
# What a hand-in earns at first, or None for a PDF.
qualities = st.sampled_from([0, 40, 60, 100, None])
days_late = st.sampled_from([0, 0, 1, 3])
# Each with the percentage that it takes for a day, and at most.
POLICIES = {("none", "none"): (0, 0), ("10%/day", "none"): (10, 100), ("20%/day", "50%"): (20, 50)}
policies = st.sampled_from(list(POLICIES))


class Term(RuleBasedStateMachine):
    """Canvas, an instructor and three students. The grader runs after most steps."""

    def __init__(self):
        super().__init__()
        self.course = Course(Path(tempfile.mkdtemp()))
        self.half = 40
        self.attachments = 9000
        self.handed_in = {}  # in Canvas: (attachment, quality), by student
        self.downloads = []
        self.newest = {}  # of those that the grader was given
        self.rows = {}  # (check, points, attachment, worth of `half`), by student
        self.question = False  # whether the rubric has `why`, which is marked by hand
        # Given in `grade review`: each (points, attachment), by check and student.
        self.given = defaultdict(list)
        self.cost = 60  # of the slip in `double`, in whatever work has it
        self.canvas = dict.fromkeys(IDS, "")
        self.by_hand = set()  # whose grade in Canvas was typed there
        self.typed = 0.25  # unlike any grade of ours
        self.days_late = defaultdict(int)  # by attachment; Canvas shows only that it is late
        self.times = {}  # the attachment whose time is in adjustments.csv, by student
        self.extensions = defaultdict(int)  # in days, by student

    def teardown(self):
        shutil.rmtree(self.course.root)

    @initialize(
        first=st.dictionaries(students, st.tuples(qualities, days_late), min_size=1),
        question=st.booleans(),
        policy=policies,
    )
    def begin(self, first, question, policy):
        self.question = question
        self.course.set_rubric(question=question)
        for student, (quality, days) in first.items():
            self.submit(student, quality, days)
        self.course.write({"export.csv": canvas_export(self.canvas)})
        self.policy = ("none", "none")
        self.grade_download(len(self.downloads) - 1)
        self.set_policy(policy)

    def submit(self, student, quality, days=0):
        self.attachments += 1
        before = self.days_late[self.handed_in.get(student, (0,))[0]]
        self.days_late[self.attachments] = max(days, before)
        self.handed_in[student] = self.attachments, quality
        self.downloads.append(dict(self.handed_in))

    @rule(
        student=students,
        quality=qualities,
        days=days_late,
        grade_now=st.booleans(),
        alone=st.booleans(),
    )
    def resubmit(self, student, quality, days, grade_now, alone):
        self.submit(student, quality, days)
        if alone:
            self.downloads[-1] = {student: self.handed_in[student]}
        if grade_now:
            self.grade_download(len(self.downloads) - 1)

    @rule(student=students, first=qualities, second=qualities)
    def grade_two_downloads_in_the_wrong_order(self, student, first, second):
        self.submit(student, first)
        self.submit(student, second)
        self.grade_download(-1)
        self.grade_download(-2)

    @rule(number=st.integers(0, 20))
    def grade_download(self, number):
        download, files = self.downloads[number % len(self.downloads)], {}
        for id, (attachment, quality) in download.items():
            name = f"s{id}_{'LATE_' * bool(self.days_late[attachment])}{id}_{attachment}_hw"
            if quality is None:
                files[f"{name}.pdf"] = PDF + str(attachment).encode()
            else:
                files[f"{name}.py"] = work(quality, attachment)
            if attachment > self.newest.get(id, (0,))[0]:
                self.newest[id] = attachment, quality
        self.course.download("download.zip", files)
        self.check(self.course.start("download.zip", "--gradebook", "export.csv"))

    @rule(student=students, check=st.sampled_from(["", "half"]), points=st.sampled_from([5, 15]))
    def decide(self, student, check, points):
        if self.rows.get(student, ())[:2] != (check, points):
            self.rows[student] = check, points, self.newest.get(student, (0,))[0], self.half
        self.update()

    @precondition(lambda self: self.rows)
    @rule(student=students)
    def delete_row(self, student):
        self.rows.pop(student, None)
        self.update()

    @rule(policy=policies)
    def set_policy(self, policy):
        self.policy = policy
        due = "--due", "2025-03-28 23:59", "--time-zone", "Europe/Berlin"
        rule = "--late", policy[0], "--late-cap", policy[1], "--system-deducts", "no"
        self.check(self.course.update(*due, *rule))

    def untimed(self):
        late = {id: number for id, (number, _) in self.newest.items() if self.days_late[number]}
        return {id: number for id, number in late.items() if self.times.get(id) != number}

    @precondition(lambda self: self.untimed())
    @rule()
    def give_times(self):
        self.times |= self.untimed()
        self.update()

    @precondition(lambda self: self.times)
    @rule(student=students, days=st.sampled_from([0, 1, 2]))
    def extend(self, student, days):
        self.extensions[student] = days
        self.update()

    def having(self, *qualities):
        return [id for id, (_, quality) in self.newest.items() if quality in qualities]

    @precondition(lambda self: self.question and self.having(0, 40, 60, 100))
    @rule(some=st.sets(students, min_size=1), points=st.sampled_from([0, 7, 20]))
    def mark_answers(self, some, points):
        with reviewing(self.course) as app:
            for id in some.intersection(self.having(0, 40, 60, 100)):
                app.press(f"/marking/why/{app.id(id)}", "Save", points=points)
                self.given["why", id].append((points, self.newest[id][0]))
        self.check(None)

    @precondition(lambda self: self.having(0, 40))
    @rule(points=st.sampled_from([10, 30]), undo=st.booleans())
    def decide_for_the_group(self, points, undo):
        with reviewing(self.course) as app:
            group = re.search(r"/groups/\w+", app.get("/groups?check=double").html)[0]
            page = app.press(group, "Set the cost", points=points)
            if undo:
                app.press(page, "Undo", within="/undo/")
            else:
                self.cost = points
        self.check(None)

    @rule(half=st.sampled_from([20, 40]))
    def edit_rubric(self, half):
        self.half = half
        self.course.set_rubric(half, question=self.question)
        self.update()

    @rule(student=students)
    def change_in_canvas(self, student):
        self.typed += 1
        self.canvas[student] = str(self.typed + 0.01)
        self.by_hand.add(student)
        self.export()

    @rule()
    def upload(self):
        self.canvas |= {int(id): grade for id, grade in self.course.uploaded().items()}
        self.export()

    def export(self):
        self.course.write({"export.csv": canvas_export(self.canvas)})
        self.update()

    def update(self):
        rows = [f"{id},{row[0]},{row[1]},,," for id, row in self.rows.items()]
        for id, number in self.times.items():
            day = 28 + self.days_late[number]
            rows.append(f"{id},,,,,submitted 2025-03-{day} 23:{number % 60:02}")
        rows += [f"{id},,,,,due {28 + n} March 2025" for id, n in self.extensions.items() if n]
        self.course.adjust(*rows)
        self.check(self.course.update())

    def right_score(self, id):
        """The score, or None if there can be none, and whether a person has to be told."""
        attachment, quality = self.newest.get(id, (0, None))
        marks = [points for points, about in self.given["why", id] if about == attachment]
        double = 0 if quality is None else 60 - self.cost * (quality in (0, 40))
        half = self.half * (quality in (40, 100))
        check, points, about, worth = self.rows.get(id, (None,) * 4)
        if about != attachment:
            if quality is None:
                return None, True
            score, tell = double + half, about is not None
        elif worth != self.half and (check or quality is None):
            return None, True
        else:
            score, tell = double + points + (0 if check else half), False
        total_by_hand = quality is None and not check
        if self.question and not marks and not total_by_hand:
            return None, tell
        score += marks[-1] if marks else 0
        tell |= score > self.out_of
        rate, cap = POLICIES[self.policy]
        if rate and not total_by_hand:
            if id in self.untimed():
                return None, True
            days = max(0, self.days_late[attachment] - self.extensions[id])
            score = max(0, score - min(rate * days, cap) * self.out_of / 100)
        # A lower grade for late work may be Canvas's own deduction, which asks for nothing.
        return score, tell or (id in self.by_hand and not self.days_late[attachment])

    @property
    def out_of(self):
        return 60 + self.half + 20 * self.question

    def check(self, printed):
        """`printed` is None after `grade review`, whose own upload is then checked."""
        uploaded = self.course.uploaded()
        looks = {int(label[-3:]) for label in listed(printed)} if printed else IDS
        for id in IDS:
            score, tell = self.right_score(id)
            assert id in looks or not tell
            if score is None or id in self.by_hand:
                assert str(id) not in uploaded
            else:
                assert float(uploaded[str(id)]) == round(100 * score / self.out_of, 2)


TestTerm = Term.TestCase
TestTerm.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=15,
    stateful_step_count=15,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
