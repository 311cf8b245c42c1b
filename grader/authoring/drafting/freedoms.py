"""What a solution chose, although its assignment may leave it open: signs, an order, a method.

Each such result is compared in a way that allows every choice. To ask for the solution's own
choice is then a question for the author.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np

from grader.authoring.child import TimeUp
from grader.authoring.drafting.fit import Fit
from grader.authoring.drafting.plans import CallPlan, unused
from grader.authoring.drafting.probing import Prober
from grader.model.values.tree import Array

SAMPLES = 3
UNORDERED = re.compile(r"eigen.?values|\broots\b|(any|no particular|arbitrary) order", re.I)
ORDERED = re.compile(r"sorted|[ds]e?cending|[ne]creasing|largest|smallest", re.I)
DIRECTION = re.compile(r"eig|singular|principal|ortho|householder|basis|null.?space", re.I)
SUBSPACE = re.compile(r"basis|space|complement|\bspan", re.I)
IS_BASIS = re.compile(r"\b(an?|any) (\w+ )?basis (of|for)", re.I)
FIXES_SIGNS = re.compile(r"(positive|non-?negative) diagonal|diagonal .*(positive|non-?negative)")
# How results can be the factors of a matrix, by their number.
PRODUCTS = {
    2: (
        "{0} @ {1}",
        "{0} @ {1} @ {0}.conj().T",
        "{0}.conj().T @ {1} @ {0}",
        "{0} @ np.diag({1}) @ {0}.conj().T",
    ),
    3: (
        "{0} @ {1} @ {2}",
        "{0} @ {1} @ {2}.conj().T",
        "{0} @ np.diag({1}) @ {2}",
        "{0} @ np.diag({1}) @ {2}.conj().T",
    ),
}

Arrays = dict[str, Any]


@dataclass
class Freedom:
    """How right code may differ from the solution in some of a plan's results."""

    asks: str
    """It completes "... are right on cases like yours, and fail only ..."."""
    results: list[str]
    up_to: str | None = None
    """The key of `equal` that allows it, if there is one."""
    instead: dict[str, str] = field(default_factory=dict)
    """Otherwise, what is the same for all right code: expressions in the results, by name."""


def freedom_of(prober: Prober, fit: Fit) -> Freedom | None:
    """The first way in which the evidence leaves the plan's results open."""
    finder = _Finder(prober, fit)
    if not finder.samples:
        return None
    for find in (finder.choice, finder.factors, finder.directions, finder.order, finder.log):
        freedom = find()
        if freedom:
            return freedom
    return None


class _Finder:
    def __init__(self, prober: Prober, fit: Fit) -> None:
        self._prober, self._fit, self._plan = prober, fit, fit.plan
        self._names = [*fit.compared, *fit.up_to_sign]
        self._cases = list(prober.samples(fit.drawing.groups[-1], SAMPLES))
        self.samples: list[Arrays] = []
        for _, results in self._cases:
            arrays = {name: value for name, value in results.items() if isinstance(value, Array)}
            self.samples.append({name: value.numpy() for name, value in arrays.items()})

    def _those(self, holds: Callable[[Any], Any]) -> list[str]:
        """The compared results that are arrays of which this always holds."""
        found = []
        for name in self._names:
            if all(name in arrays and holds(arrays[name]) for arrays in self.samples):
                found.append(name)
        return found

    def choice(self) -> Freedom | None:
        """A docstring lets students choose a method, as in "using either MSE or MAE"."""
        plan = self._plan
        if not plan.choice:
            return None
        # A loop may log the chosen loss, whether or not the solution's does so by that function.
        results = self._logs()
        if not results and plan.follows_choice:
            results = self._names
        instead = {}
        for name in results:
            instead[f"size_of_{name}"] = f"np.size({name})"
            instead[f"has_{name}"] = f"np.any({name})"
        asks = f"in the values of {_listed(results)}, where `{plan.choice}` leaves a choice"
        return Freedom(asks, results, instead=instead) if results else None

    def factors(self) -> Freedom | None:
        """Orthogonal factors of an argument may have other signs, if their product is the same."""
        orthonormal = self._those(lambda a: _is_orthonormal(a) or _is_orthonormal(a.T))
        if not orthonormal or FIXES_SIGNS.search(self._plan.about):
            return None
        product = self._product()
        if not product:
            return None
        instead = {"product": product}
        for name in self._names:
            if name in self._those(_is_orthonormal):
                instead[f"{name}H_{name}"] = f"{name}.conj().T @ {name}"
            elif name in orthonormal:
                instead[f"{name}_{name}H"] = f"{name} @ {name}.conj().T"
            elif name in self._those(lambda array: array.ndim == 1):
                instead[name] = f"np.sort({name})" if self._is_unordered() else name
            else:
                instead[f"abs_{name}"] = f"abs({name})"
        asks = f"in the signs or the order that your solution gives {_listed(self._names)}"
        return Freedom(asks, self._names, instead=instead)

    def _product(self) -> str | None:
        """An expression in all the results that gives one of the arguments."""
        matrices = self._matrices()
        for form in PRODUCTS.get(len(self._names), ()):
            for names in permutations(self._names):
                product = form.format(*names)
                with suppress(ValueError, NameError):  # The shapes do not fit.
                    products = [eval(product, {"np": np}, arrays) for arrays in self.samples]
                    if any(all(map(_is_near, products, matrix)) for matrix in matrices):
                        return product
        return None

    def _matrices(self) -> list[list[Any]]:
        """Each argument that is a matrix, as the function gets it in each sample."""
        found = []
        for argument in self._plan.matrices:
            passing = self._prober.of_plan(self._plan.giving(argument))
            with suppress(Exception, TimeUp):
                values = [passing.results(given)["argument"] for given, _ in self._cases]
                found.append([value.numpy() for value in values if isinstance(value, Array)])
        return [values for values in found if len(values) == len(self.samples)]

    def directions(self) -> Freedom | None:
        """Unit vectors that stand for lines, or together for a subspace."""
        about = self._plan.about
        units = self._those(_is_orthonormal) + self._those(_is_unit)
        tall = self._those(lambda array: array.ndim == 2 and len(array) > len(array.T))
        bases = [name for name in tall if name in units or IS_BASIS.search(about)]
        if bases and SUBSPACE.search(about):
            instead = {}
            for name in bases:
                instead[f"projector_{name}"] = f"{name} @ np.linalg.pinv({name})"
                if name in units:
                    instead[f"{name}H_{name}"] = f"{name}.conj().T @ {name}"
            asks = f"in which basis they give as {_listed(bases)}"
            return Freedom(asks, bases, instead=instead)
        units = [name for name in units if name not in self._fit.up_to_sign]
        if units and DIRECTION.search(about):
            return Freedom(f"in the signs of {_listed(units)}", units, "sign")
        return None

    def _is_unordered(self) -> bool:
        about = self._plan.about
        is_a_set = UNORDERED.search(about) and not ORDERED.search(about)
        return self._plan.is_sorted_by_tests or bool(is_a_set)

    def order(self) -> Freedom | None:
        """The one list among the results, if it is a set of values or the tests sort it."""
        lists = self._those(lambda array: array.size > 1)
        if len(lists) != 1 or lists[0] not in self._fit.compared or not self._is_unordered():
            return None
        if not (self._plan.is_sorted_by_tests or lists == self._those(lambda a: a.ndim == 1)):
            return None
        return Freedom(f"in the order of {_listed(lists)}", lists, "permutation")

    def log(self) -> Freedom | None:
        """A loop may note its loss before each step or after it, and stop a step later."""
        logs = self._logs()
        if not logs and self._plan.may_stop_early:
            logs = self._those(_has_settled)
        if not logs or self._plan.is_asserted:
            return None
        return Freedom(f"in the step at which {_listed(logs)} begins or ends", logs, "shift")

    def _logs(self) -> list[str]:
        """The one result with a number for each round, if there are others that it goes with."""
        logs = []
        for name in self._those(lambda array: array.ndim == 1 and len(array) > 3):
            for slot in self._plan.slots:
                if not slot.counts_rounds:
                    continue
                extra = set()
                for (given, _), arrays in zip(self._cases, self.samples, strict=True):
                    rounds = given.get(slot.name)
                    extra.add(len(arrays[name]) - rounds if isinstance(rounds, int) else None)
                is_time = all(np.allclose(np.diff(arrays[name], 2), 0) for arrays in self.samples)
                if extra <= {0, 1} and is_time:
                    return []  # The times say at which step each entry of the others belongs.
                if extra <= {0, 1}:
                    logs.append(name)
        return logs if len(logs) == 1 < len(self._names) == len(self._those(np.size)) else []


def viewed(plan: CallPlan, fit: Fit, freedom: Freedom) -> Fit:
    """The fit of a scenario that returns what the freedom leaves the same."""
    kept = [name for name in (*fit.compared, *fit.up_to_sign) if name not in freedom.results]
    lines = [f"{name} = np.asarray({name})" for name in freedom.results]
    shown = list(kept)
    for wish, expression in freedom.instead.items():
        name = wish if wish in freedom.results else unused(wish, plan.returns)
        shown.append(name)
        if name != expression:
            lines.append(f"{name} = {expression}")
    up_to_sign = [name for name in fit.up_to_sign if name in kept]
    compared = [name for name in shown if name not in up_to_sign]
    view = plan.followed_by(lines, shown)
    return Fit(view, fit.drawing, compared, fit.within, fit.is_absolute, up_to_sign)


def _is_orthonormal(array: Any) -> bool:
    """Whether its columns are. A permutation has no sign to choose."""
    if array.ndim != 2 or len(array) < 2 or np.isin(array, (0, 1)).all():
        return False
    return _is_near(array.conj().T @ array, np.eye(array.shape[1]))


def _has_settled(array: Any) -> bool:
    """Whether it is a series whose last step is tiny beside its first, as iterates are."""
    if array.ndim != 1 or len(array) <= 3 or array.dtype.kind != "f":
        return False
    steps = np.abs(np.diff(array))
    return bool(steps[-1] < steps[0] / 1000)


def _is_unit(array: Any) -> bool:
    return array.ndim == 1 and len(array) > 1 and _is_orthonormal(array[:, None])


def _is_near(one: Any, other: Any) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, atol=1e-6)


def _listed(names: list[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
