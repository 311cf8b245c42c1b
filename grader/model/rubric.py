"""What a rubric can say. docs/rubric-reference.md describes each key."""

from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field, json, to_builtins
from msgspec.structs import replace

from grader.model.kinds import (
    CallKind,
    CaseKind,
    Close,
    Distributed,
    Equal,
    GradientOf,
    Kind,
    LoopFree,
    Manual,
    Monotone,
    Passes,
    Positive,
    Question,
    Raises,
    RunKind,
    ValueKind,
)
from grader.model.section import Margin, Section

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Size = Annotated[int, Meta(ge=1, le=10_000)]
Layout = Literal["flat", "column", "row"]
Status = Literal["passed", "failed", "error", "skipped"]

DATA = "data"


class Source(Section, frozen=True):
    """Where one array comes from. A column is a header name, a number from 1, first or last."""

    file: str
    column: int | str | None = None
    columns: tuple[int | str, ...] | None = None
    standardize: bool = False
    ones: bool = False
    whole: bool = False
    private: bool = False
    all_rows: bool = False

    def __post_init__(self) -> None:
        if self.column is not None and self.columns is not None:
            raise ValueError("Give either `column` or `columns`, not both")
        if self.columns is not None and not self.columns:
            raise ValueError("`columns` needs at least one column")


class Function(Section, frozen=True):
    """Something that checks can call: a student's function, a scenario, or a variable's reader."""

    takes: list[str]
    returns: Annotated[list[str], Meta(max_length=64)] = []
    aliases: list[str] = []
    about: str = ""
    file: str | None = None
    in_place: bool = False
    role: Literal["function", "scenario", "variable"] = "function"
    uses: list[str] = []
    """The student's names that a scenario asks for."""
    left_alone: list[str] = []
    """The arguments that the reference does not change, and that a student must not either."""

    derived: ClassVar = ("role", "uses", "left_alone")


class Constant(Section, frozen=True):
    """A number that a student chooses."""

    about: str = ""
    too_small: str | None = None
    too_large: str | None = None


class Input(Section, frozen=True):
    """How to draw one argument."""

    shape: list[Size | str] = []
    between: tuple[float, float] | None = None
    one_of: list[bool | int | float | str | None] | None = None
    whole: bool = False
    below: Size | str | None = None
    first_column: float | None = None
    nonzero: bool = False
    every: bool = False
    """Whether each value that is allowed is among the entries, as far as there is room."""
    layouts: list[Layout] = []

    @property
    def is_whole(self) -> bool:
        return self.whole or self.below is not None


class Cases(Section, frozen=True):
    """A group of drawn cases."""

    count: Annotated[int, Meta(ge=1, le=10_000)] = 100
    sizes: dict[str, tuple[Size, Size]] = {}
    inputs: dict[str, Input] = {}
    where: str | None = None
    limits: dict[str, float] = {}
    skip_errors: bool = False
    cap: str | None = None
    """The argument that caps an iteration. Only cases that converge well before it are kept."""

    def inputs_for(self, arguments: Iterable[str]) -> dict[str, Input]:
        """The entries that draw these arguments, or parts of them such as `params.W`."""
        return {
            name: spec
            for argument in arguments
            for name, spec in self.inputs.items()
            if name.partition(".")[0] == argument
        }


class Retry(Section, frozen=True):
    """Further runs for a `close` check that involves chance."""

    runs: Annotated[int, Meta(ge=2, le=20)]
    if_within: Margin | None = None
    permute_within: str | None = None


class BackedBy(Section, frozen=True):
    """What shows that an outcome on the data set was computed, and not typed in."""

    steps: str
    or_second_data: str


class Call(Section, frozen=True, kw_only=True):
    """A function, with the arguments that are fixed for it."""

    call: str = ""
    settings: dict[str, Any] = field(default_factory=dict, name="with")


class Kinds(Call, frozen=True, kw_only=True):
    """The kinds of check. A condition has exactly one, which grader/checks/rules.py judges."""

    equal: Equal | None = None
    gradient_of: GradientOf | None = None
    close: Close | None = None
    monotone: Monotone | None = None
    passes: Passes | None = None
    loop_free: LoopFree | None = None
    raises: Raises | None = None
    distributed: Distributed | None = None
    answer: Question | None = None
    positive: Positive | None = None
    manual: Manual | None = None


KINDS = Kinds.__struct_fields__[len(Call.__struct_fields__) :]


class Condition(Kinds, frozen=True, kw_only=True):
    """One thing that must hold: a kind of check, with the call and the cases that it is for."""

    variable: str | None = None
    cases: list[str] = []
    retry: Retry | None = None
    unless_lost: list[str] = []
    edge: bool | Literal["errors"] = False
    unconfirmed: bool | Literal["declined"] = False
    """Whether it costs nothing, being a question to the instructor, or one that got a no."""
    asks: str = ""
    """The words that complete "... and fail only ..." in that question."""

    @property
    def question(self) -> str:
        """The id of the question that it asks. Conditions with the same words ask the same one.

        It does not go by the condition's place, which may change while answers are on record.
        """
        asked = self.asks or [self.cases, self.settings, self.kind]
        return f"{self.call or self.variable}-{sha256(json.encode(asked)).hexdigest()[:4]}"

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if getattr(self, kind) is not None]

    @property
    def kind(self) -> Kind | None:
        """None only for a check that a student bundle leaves to the instructor."""
        for name in KINDS:
            keys: Kind | None = getattr(self, name)
            if keys is not None:
                return keys
        return None

    @property
    def has_cases(self) -> bool:
        """Whether it is exact: tried case by case, so that an edit can be held to it."""
        return isinstance(self.kind, CaseKind)

    @property
    def has_expected_values(self) -> bool:
        return isinstance(self.kind, ValueKind)

    @property
    def counts_steps(self) -> bool:
        """Whether its cases are a measurement, to which none may be added."""
        return self.loop_free is not None

    @property
    def runs(self) -> int:
        """How often each of its calls is made, or 0 for just once."""
        return self.distributed.runs if self.distributed else 0

    @property
    def is_outcome(self) -> bool:
        """Whether it asks where a run ends up, and not for the exact numbers on the way."""
        return isinstance(self.kind, RunKind)

    @property
    def on_data(self) -> bool:
        return self.cases == [DATA] or self.is_outcome


class Check(Condition, frozen=True, kw_only=True):
    """A condition that earns points, with any further conditions under `also`."""

    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]
    title: str
    points: Annotated[float, Meta(ge=0, le=1e6)]
    partial: Literal["results", "cases"] | None = None
    hint: str | None = None
    hidden: bool = False
    secret: bool = False
    as_written: bool = False
    backed_by: BackedBy | None = None
    also: list[Condition] = []
    private: bool = False
    """Whether what it expects is worked out from private data."""

    derived: ClassVar = ("private",)

    @property
    def all_conditions(self) -> dict[str, Condition]:
        """Its conditions, under the names by which a key stores their cases."""
        more = {f"{self.id}/{number}": part for number, part in enumerate(self.also, 2)}
        return {self.id: self} | more

    @property
    def conditions(self) -> dict[str, Condition]:
        """Those that count. No step of scoring ever sees the others."""
        return {name: each for name, each in self.all_conditions.items() if not each.unconfirmed}

    @property
    def questions(self) -> dict[str, Condition]:
        """Those that wait for the instructor's answer."""
        conditions = self.all_conditions.items()
        return {name: each for name, each in conditions if each.unconfirmed is True}

    @property
    def answer_key(self) -> str:
        return (self.answer and self.answer.key) or self.id


class Advice(Call, frozen=True, kw_only=True):
    """A remark for a right function that overflows on these arguments."""

    say: str


class PanelPlan(Call, frozen=True, kw_only=True):
    """The call behind one panel of a plot."""

    title: str = ""


class PlotPlan(Section, frozen=True):
    """A plot of the student's results over the reference's."""

    title: str
    checks: list[str]
    panels: Annotated[list[PanelPlan], Meta(min_length=1)]
    caption: str = ""
    curve: str | None = None
    boundary: list[str] = []
    x_label: str = ""
    y_label: str = ""

    @property
    def results(self) -> list[str]:
        return [self.curve] if self.curve else self.boundary


class Limits(Section, frozen=True):
    """The time, memory and output that a submission may use."""

    small_call_seconds: Seconds = 2
    data_call_seconds: Seconds = 30
    total_seconds: Seconds = 120
    memory_mib: Annotated[int, Meta(ge=64, le=1 << 20)] | None = None
    output_kib: Annotated[int, Meta(ge=0, le=4096)] = 64


class Rubric(Section, frozen=True):
    """An assignment: what students write, how it is tried, and what earns the points."""

    format: Literal[1]
    title: str
    reference: str
    checks: Annotated[list[Check], Meta(min_length=1, max_length=1000)]
    name: str = ""
    assignment: str | None = None
    scenarios: str | None = None
    files: list[str] = []
    starter: list[str] = []
    data: dict[str, str | Source] = {}
    second_data: str | None = None
    functions: dict[str, Function] = {}
    constants: dict[str, Constant] = {}
    examples: str = "m"
    sizes: dict[str, tuple[Size, Size]] = {}
    inputs: dict[str, Input] = {}
    cases: dict[str, Cases] = {}
    forbid: list[str] = []
    allow: list[str] = []
    limits: Limits = Limits()
    advice: list[Advice] = []
    plots: list[PlotPlan] = []

    @property
    def max_score(self) -> float:
        return round(sum(check.points for check in self.checks), 6)

    @property
    def private_data(self) -> list[str]:
        return [name for name, source in self.data.items() if getattr(source, "private", False)]

    @property
    def handles(self) -> list[str]:
        """The anonymous Matlab functions that it spells out as arguments."""
        return sorted(set(_handles_in(to_builtins(self))))

    def check(self, check_id: str) -> Check:
        return next(check for check in self.checks if check.id == check_id)

    def conditions(self) -> Iterator[tuple[Check, str, Condition]]:
        """Every condition that counts, with its check and the name of its cases in a key."""
        for check in self.checks:
            for name, condition in check.conditions.items():
                yield check, name, condition

    def questions(self) -> dict[str, list[tuple[Check, Condition]]]:
        """For the id of each open question, the unconfirmed conditions that ask it."""
        found: dict[str, list[tuple[Check, Condition]]] = {}
        for check in self.checks:
            for condition in check.questions.values():
                found.setdefault(condition.question, []).append((check, condition))
        return found

    def answered(self, answers: Mapping[str, bool]) -> "Rubric":
        """The rubric with these answers to its open questions, which go by their ids."""

        def settled(condition: Condition) -> Condition:
            if condition.unconfirmed is not True or condition.question not in answers:
                return condition
            if answers[condition.question]:
                return replace(condition, unconfirmed=False)
            return replace(condition, unconfirmed="declined")

        checks = [replace(check, also=list(map(settled, check.also))) for check in self.checks]
        return replace(self, checks=checks)

    def confirming(self) -> "Rubric":
        """The rubric as it would be if each open question got a yes."""
        return self.answered(dict.fromkeys(self.questions(), True))

    def with_role(self, role: str) -> dict[str, Function]:
        return {name: entry for name, entry in self.functions.items() if entry.role == role}

    def subject(self, function: str) -> str:
        """An entry of `functions` by a name that the student knows."""
        return " or ".join(self.functions[function].uses) or function

    def student_names(self) -> list[str]:
        """The functions, classes and variables that a student must define."""
        names = [
            used
            for name, entry in self.functions.items()
            for used in (entry.uses if entry.role == "scenario" else [name])
        ]
        return list(dict.fromkeys(names))

    def compared(self, condition: Condition) -> list[str]:
        """The results that a condition looks at, each a name or a path such as `grads.dw`."""
        kind = condition.kind
        assert isinstance(kind, CallKind)
        return kind.compared(self.functions[condition.call].returns)

    def results_compared(self, condition: Condition) -> set[str]:
        """The function's results that a condition looks at, whole or in part."""
        return {path.partition(".")[0] for path in self.compared(condition)}

    def compared_places(self, function: str) -> tuple[int, ...]:
        """The positions of those of a function's results that any check looks at."""
        conditions = [each for *_, each in self.conditions() if each.call == function]
        names = {name for each in conditions for name in self.results_compared(each)}
        returns = self.functions[function].returns
        return tuple(place for place, name in enumerate(returns) if name in names)

    def groups(self, condition: Condition) -> list[Cases]:
        """The condition's groups of drawn cases, each with the rubric's defaults filled in."""
        return [
            replace(group, sizes=self.sizes | group.sizes, inputs=self.inputs | group.inputs)
            for group in [self.cases[name] for name in condition.cases] or [Cases()]
        ]

    def drawn(self, condition: Condition) -> list[str]:
        """The arguments that the condition's `with` leaves open."""
        return [n for n in self.functions[condition.call].takes if n not in condition.settings]


def is_handle(argument: object) -> bool:
    """Whether it is the text of an anonymous function in Matlab."""
    return isinstance(argument, str) and argument.startswith("@(")


def _handles_in(part: Any) -> Iterator[str]:
    if is_handle(part):
        yield part
    elif isinstance(part, (dict, list, tuple)):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _handles_in(inner)
