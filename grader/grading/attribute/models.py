"""Accounting for a function's results by the mistakes that the rubric knows."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from grader.grading.attribute.fitting import CASES_FITTED, fit
from grader.grading.attribute.matching import KNOWN_MISTAKE, NEW_MISTAKE, explains
from grader.grading.attribute.rulings import Finding
from grader.grading.attribute.state import FunctionState
from grader.grading.judge.trial import Trial
from grader.key.oracle import Oracle
from grader.model.key import RIGHT, AnswerKey, Expected, MadeMistake, Model

MIN_STRENGTH = 5e-5
MAX_BASES_COMBINED = 4


class Models:
    """Matches a student's results against the reference with mistakes put in.

    The bases of a function, which are the graded functions that it builds on, must be judged first.
    """

    def __init__(self, key: AnswerKey, oracle: Oracle, states: Mapping[str, FunctionState]) -> None:
        self._key, self._oracle, self._states = key, oracle, states

    def inherited(self, trial: Trial) -> list[str]:
        """The functions whose named mistakes are all that is wrong here, if that is so."""
        function = trial.condition.call
        state = self._states[function]
        for model in self._given_bases(function):
            if model.all_made and explains(model, trial, self._oracle, KNOWN_MISTAKE):
                state.model = state.model or model
                return list(dict.fromkeys(_culprits(model)))
        return []

    def is_accounted_for(self, trial: Trial) -> bool:
        """Whether the function has a named mistake already, and no other shows here."""
        function = trial.condition.call
        return bool((self._states[function].model or RIGHT).made) and (
            trial.condition.on_data
            or any(
                explains(m, trial, self._oracle, KNOWN_MISTAKE) for m in self._contexts(function)
            )
        )

    def _contexts(self, function: str) -> list[Model]:
        own = (self._states[function].model or RIGHT).made
        return [model._replace(made=own) for model in self._given_bases(function)]

    def _given_bases(self, function: str) -> Iterator[Model]:
        """Each way of building on the faulty functions, from using all of them to using none."""
        bases = self._key.bases(function)
        models = {base: model for base in bases if (model := self._states[base].model)}
        faulty = list(models)[-MAX_BASES_COMBINED:]
        sound = tuple((base, RIGHT) for base in bases if base not in faulty)
        for count in range(len(faulty), 0, -1):
            for chosen in combinations(faulty, count):
                uses = tuple((base, models[base]) for base in chosen)
                yield from dict.fromkeys([Model(uses=sound + uses), Model(uses=uses)])
        yield RIGHT

    def _candidates(self, trial: Trial, *, fitted: bool) -> list[int]:
        """The function's own mistakes first, then those of a base that was written out again."""
        function = trial.condition.call
        reach, bases, mistakes = self._key.reach, self._key.bases(function), self._key.mistakes
        used, is_constant = trial.tester.uses(function), trial.is_constant
        # A base that passed has no mistake inside it, though a caller may still scale its result.
        sound = [
            b
            for b in bases
            if b in used and self._states[b].passed and not self._states[b].charged_in
        ]
        indices = [
            index
            for index, known in enumerate(mistakes)
            if known.replaces in reach[function]
            and known.fitted == fitted
            and not known.probed
            # Any number of signs and factors lead to a result that never changes.
            and not (known.general and is_constant)
            and (known.general or known.fitted or known.replaces not in sound)
        ]
        return sorted(indices, key=lambda i: (mistakes[i].replaces in bases, mistakes[i].general))

    def match(self, trial: Trial, *, fitted: bool) -> Finding | None:
        """A further mistake with which the reference returns what the student's code does."""
        function = trial.condition.call
        contexts = self._contexts(function)
        contexts = list(dict.fromkeys([contexts[0], contexts[-1]]))
        # What a base's unnamed fault could account for must not be blamed on this function.
        doubtful = {base for base in self._key.bases(function) if self._states[base].is_unexplained}
        candidates = self._candidates(trial, fitted=fitted)
        for index in sorted(
            candidates, key=lambda i: self._key.mistakes[i].replaces not in doubtful
        ):
            known = self._key.mistakes[index]
            for context in contexts:
                if model := self._explaining(trial, context, index):
                    if known.replaces in doubtful:
                        return None
                    self._states[function].model = model
                    strength = model.made[-1].strength
                    size = f" Its strength is about {strength:.2g}." if strength else ""
                    return Finding(known.id, known.hint + size)
        return None

    def _explaining(self, trial: Trial, context: Model, mistake: int) -> Model | None:
        def model(strength: float | None) -> Model:
            return context._replace(made=(*context.made, MadeMistake(mistake, strength)))

        def expect(index: int, strength: float) -> Expected | None:
            return self._oracle.expect(trial.name, index, model(strength))

        strength = None
        if self._key.mistakes[mistake].fitted:
            if len(trial.usable_failures) < CASES_FITTED:
                return None
            strength = fit(trial, expect, 0.0, 0.01)
            if strength is None or strength < MIN_STRENGTH:
                return None
        fits = explains(model(strength), trial, self._oracle, NEW_MISTAKE)
        return model(strength) if fits else None


def _culprits(model: Model) -> Iterator[str]:
    for name, used in model.uses:
        yield from [name] if used.made else _culprits(used)
