"""The rule for each kind of check."""

from typing import Any

from grader.checks.answer import QuestionRule
from grader.checks.base import CaseRule, Rule, RunRule, WrittenRule
from grader.checks.close import CloseRule
from grader.checks.distributed import DistributedRule
from grader.checks.equal import EqualRule
from grader.checks.gradient_of import GradientRule
from grader.checks.loop_free import LoopFreeRule
from grader.checks.manual import ManualRule
from grader.checks.monotone import MonotoneRule
from grader.checks.passes import PassesRule
from grader.checks.positive import PositiveRule
from grader.checks.raises import RaisesRule
from grader.model import kinds
from grader.model.rubric import Condition

RULES: dict[type[kinds.Kind], type[Rule[Any]]] = {
    kinds.Equal: EqualRule,
    kinds.GradientOf: GradientRule,
    kinds.LoopFree: LoopFreeRule,
    kinds.Passes: PassesRule,
    kinds.Raises: RaisesRule,
    kinds.Distributed: DistributedRule,
    kinds.Close: CloseRule,
    kinds.Monotone: MonotoneRule,
    kinds.Question: QuestionRule,
    kinds.Positive: PositiveRule,
    kinds.Manual: ManualRule,
}


def rule_for(condition: Condition) -> Rule[Any]:
    """What validates and judges this condition."""
    kind = condition.kind
    assert kind
    return RULES[type(kind)](kind)


def case_rule(condition: Condition) -> CaseRule[Any]:
    """`rule_for` a condition that has cases."""
    rule = rule_for(condition)
    assert isinstance(rule, CaseRule)
    return rule


def run_rule(condition: Condition) -> RunRule[Any]:
    """`rule_for` a condition on where a run ends up."""
    rule = rule_for(condition)
    assert isinstance(rule, RunRule)
    return rule


def written_rule(condition: Condition) -> WrittenRule[Any]:
    """`rule_for` a condition that calls nothing."""
    rule = rule_for(condition)
    assert isinstance(rule, WrittenRule)
    return rule
