"""What a rubric can say. docs/rubric-reference.md describes each key."""

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Tolerance = Annotated[float, Meta(ge=0, le=1e9)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Size = Annotated[int, Meta(ge=1, le=1000)]
Setting = bool | int | float | str | list[float | list[float]]
Answer = bool | int | float | str

DATA = "data"
KINDS = ("equal", "gradient_of", "close", "monotone", "passes", "loop_free", "answer", "positive")


class Section(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Source(Section, frozen=True):
    """Where one array comes from. A column is a header name, a number from 1, first or last."""

    file: str
    column: int | str | None = None
    columns: tuple[int | str, ...] | None = None
    standardize: bool = False
    ones: bool = False

    def __post_init__(self) -> None:
        if self.column is not None and self.columns is not None:
            raise ValueError("Give either `column` or `columns`, not both")
        if self.columns is not None and not self.columns:
            raise ValueError("`columns` needs at least one column")


class Function(Section, frozen=True):
    takes: list[str]
    returns: Annotated[list[str], Meta(min_length=1)]
    aliases: list[str] = []
    about: str = ""


class Constant(Section, frozen=True):
    about: str = ""
    too_small: str | None = None
    too_large: str | None = None


class Input(Section, frozen=True):
    shape: list[Size | str] = []
    between: tuple[float, float] | None = None
    one_of: list[bool | int | float] | None = None
    whole: bool = False
    first_column: float | None = None


class Cases(Section, frozen=True):
    count: Annotated[int, Meta(ge=1, le=10_000)] = 100
    sizes: dict[str, tuple[Size, Size]] = {}
    inputs: dict[str, Input] = {}
    where: str | None = None
    limits: dict[str, float] = {}


class Equal(Section, frozen=True):
    results: list[str] = []
    within: Tolerance = 1e-5
    fading: Annotated[float, Meta(gt=0, lt=1)] | None = None
    may_omit: list[Literal["first", "last"]] = []
    or_using: dict[str, str] = {}


class GradientOf(Section, frozen=True):
    function: str
    by: Annotated[list[str], Meta(min_length=1)]
    within: Tolerance = 1e-5


class Close(Section, frozen=True):
    to: str
    within: Tolerance
    results: list[str] = []
    last: bool = False


class Monotone(Section, frozen=True):
    result: str
    rise: Tolerance = 1e-6


class Passes(Section, frozen=True):
    function: str
    results: list[str] = []
    within: Tolerance = 1e-5


class LoopFree(Section, frozen=True):
    results: list[str] = []
    within: Tolerance = 1e-5
    times: Annotated[int, Meta(ge=10, le=1000)] = 50


class Question(Section, frozen=True):
    key: str | None = None
    choices: list[Answer] = []


class Retry(Section, frozen=True):
    runs: Annotated[int, Meta(ge=2, le=20)]
    if_within: Tolerance | None = None
    permute_within: str | None = None


class BackedBy(Section, frozen=True):
    steps: str
    or_second_data: str


class Call(Section, frozen=True, kw_only=True):
    call: str = ""
    settings: dict[str, Setting] = field(default_factory=dict, name="with")


class Condition(Call, frozen=True, kw_only=True):
    """One thing that must hold. A check is a condition with points, and perhaps more of them."""

    cases: list[str] = []
    retry: Retry | None = None
    unless_lost: str | None = None
    equal: Equal | None = None
    gradient_of: GradientOf | None = None
    close: Close | None = None
    monotone: Monotone | None = None
    passes: Passes | None = None
    loop_free: LoopFree | None = None
    answer: Question | None = None
    positive: str | None = None

    @property
    def is_outcome(self) -> bool:
        """Whether it asks where a run ends up, and not for the exact numbers on the way."""
        return bool(self.close or self.monotone)

    @property
    def on_data(self) -> bool:
        return self.is_outcome or self.cases == [DATA]


class Check(Condition, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]
    title: str
    points: Annotated[float, Meta(ge=0, le=1e6)]
    hint: str | None = None
    hidden: bool = False
    secret: bool = False
    backed_by: BackedBy | None = None
    also: list[Condition] = []

    @property
    def conditions(self) -> dict[str, Condition]:
        """Its conditions, under the names by which a key stores their cases."""
        more = {f"{self.id}/{number}": part for number, part in enumerate(self.also, 2)}
        return {self.id: self} | more

    @property
    def answer_key(self) -> str:
        return (self.answer and self.answer.key) or self.id


class Advice(Call, frozen=True, kw_only=True):
    say: str


class PanelPlan(Call, frozen=True, kw_only=True):
    title: str = ""


class PlotPlan(Section, frozen=True):
    title: str
    checks: list[str]
    panels: Annotated[list[PanelPlan], Meta(min_length=1)]
    caption: str = ""
    curve: str | None = None
    boundary: list[str] = []
    x_label: str = ""
    y_label: str = ""


class Limits(Section, frozen=True):
    small_call_seconds: Seconds = 2
    data_call_seconds: Seconds = 30
    total_seconds: Seconds = 120
    memory_mib: Annotated[int, Meta(ge=64, le=1 << 20)] | None = None
    output_kib: Annotated[int, Meta(ge=0, le=4096)] = 64


class Rubric(Section, frozen=True):
    format: Literal[1]
    title: str
    reference: str
    checks: Annotated[list[Check], Meta(min_length=1, max_length=1000)]
    name: str = ""
    assignment: str | None = None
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

    def check(self, check_id: str) -> Check:
        return next(check for check in self.checks if check.id == check_id)

    def conditions(self) -> Iterator[tuple[Check, str, Condition]]:
        for check in self.checks:
            for name, condition in check.conditions.items():
                yield check, name, condition

    def compared(self, condition: Condition) -> list[str]:
        """The results that a condition looks at."""
        returns = self.functions[condition.call].returns
        if condition.gradient_of:
            return returns[: len(condition.gradient_of.by)]
        if condition.monotone:
            return [condition.monotone.result]
        rule = condition.equal or condition.close or condition.passes or condition.loop_free
        return (rule and rule.results) or returns

    def groups(self, condition: Condition) -> list[Cases]:
        """The condition's groups of drawn cases, each with the rubric's defaults filled in."""
        return [
            Cases(
                count=group.count,
                sizes=self.sizes | group.sizes,
                inputs=self.inputs | group.inputs,
                where=group.where,
                limits=group.limits,
            )
            for group in [self.cases[name] for name in condition.cases] or [Cases()]
        ]
