"""Examples for a function that has none, made from its docstring's shapes and its type hints."""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from grader.authoring.drafting.docstrings import Described, described, is_documented
from grader.authoring.drafting.solution import Solution

# The lengths of the smallest size, the next and so on, in each example. They share no factor, so
# that only the order of the sizes is kept. Odd ones have a middle, on which answers agree.
ODD_LENGTHS = ((3, 5, 7, 11, 13, 17), (5, 9, 13, 19, 23, 29))
LENGTHS = ((3, 4, 7, 10, 13, 16), (4, 7, 12, 17, 22, 27))
SLIDES = re.compile(r"kernel|filter|window|template|stencil", re.I)
MAKING = "__init__"
Steps = dict[str, dict[str, Described]]
"""The arguments of a call, under MAKING, and then those of each method of what it gave."""
Example = dict[str, dict[str, Any]]
"""The values for such steps."""


def descriptions(definition: ast.AST, solution: Solution) -> dict[str, Described]:
    """A function's own, or those of another with its parameters, if its docstring points there."""
    own = described(definition)
    if not isinstance(definition, ast.FunctionDef) or is_documented(definition):
        return own
    mentioned = re.findall(r"\w+", ast.get_docstring(definition) or "")
    for statement in solution.statements:
        for node in (statement.node, *getattr(statement.node, "body", ())):
            is_meant = isinstance(node, ast.FunctionDef) and node.name in mentioned
            if is_meant and is_documented(node) and list(described(node)) == list(own):
                return described(node)
    return own


def described_steps(definition: ast.AST, solution: Solution) -> Steps:
    """The call of a function, or the making of an object and a call of each public method."""
    if not isinstance(definition, ast.ClassDef):
        return {MAKING: descriptions(definition, solution)}
    steps: Steps = {MAKING: {}}
    for member in definition.body:
        is_plain = isinstance(member, ast.FunctionDef) and not member.decorator_list
        name = getattr(member, "name", "")
        if is_plain and (name == MAKING or not name.startswith("_")):
            steps[name] = descriptions(member, solution)
    return steps


def examples_for(
    thing: Callable[..., Any], steps: Steps, *, signed: bool, tame: bool = False, odd: bool = False
) -> list[Example]:
    """A few examples, or none if some argument is not described.

    With `tame`, square matrices are ones on which the usual iterations converge.
    """
    generator = np.random.default_rng(0)
    sizes = _sizes_from_smallest([about for step in steps.values() for about in step.values()])
    # What slides over an array must fit into it.
    sliding: set[int | str] = set()
    for arguments in steps.values():
        for name, about in arguments.items():
            if SLIDES.search(f"{name} {about.words}"):
                sliding.update(about.shape)
    sizes.sort(key=lambda size: size not in sliding)
    examples = []
    for number, lengths in (
        enumerate(ODD_LENGTHS if odd else LENGTHS) if len(sizes) <= len(LENGTHS[0]) else ()
    ):
        length_of = dict(zip(sizes, lengths, strict=False))
        # Right code may count on whole batches.
        if any(_is_batch(about) for step in steps.values() for about in step.values()) and sizes:
            length_of[sizes[-1]] *= 2 + number
        example: Example = {}
        for step, arguments in steps.items():
            function = thing if step == MAKING else getattr(thing, step)
            parameters = list(inspect.signature(function).parameters.values())
            given = example[step] = {}
            for parameter in parameters if step == MAKING else parameters[1:]:
                name, about = parameter.name, arguments.get(parameter.name, Described())
                if about.shape:
                    shape = [_length(axis, length_of) for axis in about.shape]
                    words = about.words + (" symmetric dominant" if tame else "")
                    given[name] = _array(words, shape, lengths[0], generator, signed=signed)
                    if re.search(r"\bcs[rc]", words, re.I):
                        given[name] = import_module("scipy.sparse").csr_matrix(given[name])
                elif parameter.default is not parameter.empty and not _is_batch(about):
                    continue
                elif about.kind is int:
                    given[name] = length_of.get(name, 2 + number)
                elif about.kind is float:
                    given[name] = (0.1, 0.3)[number]
                else:
                    return []
        examples.append(example)
    return examples


def _is_batch(about: Described) -> bool:
    return about.kind is int and "batch" in about.words.lower()


def _sizes_from_smallest(arguments: list[Described]) -> list[str]:
    """The size that most often counts rows is the largest, so that matrices are tall."""
    as_rows = Counter[str]()
    for about in arguments:
        for place, axis in enumerate(about.shape):
            if isinstance(axis, str):
                as_rows[re.split("[+-]", axis)[0]] += place == 0
    matrices = [about.shape for about in arguments if len(about.shape) == 2]
    for _, columns in matrices:
        if isinstance(columns, str):
            as_rows[re.split("[+-]", columns)[0]] -= 1
    return [size for size, _ in reversed(as_rows.most_common())]


def _length(axis: int | str, length_of: dict[str, int]) -> int:
    if isinstance(axis, int):
        return axis
    size, *offset = re.split("(?=[+-])", axis)
    return length_of[size] + sum(map(int, offset))


def _array(
    words: str, shape: list[int], classes: int, generator: np.random.Generator, *, signed: bool
) -> Any:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, words, re.I))

    if len(shape) == 1 and says(r"label|\bindices|\bu?int\d*\b|binary"):
        is_binary = says(r"binary|0 ?(or|and|,) ?1[^,]") or not says(r"class|<|\bu?int|indices")
        labels = generator.permutation(np.arange(shape[0]) % (2 if is_binary else classes))
        return 2 * labels - 1 if says(r"-1\b.*\b1\b") else labels
    if says(r"\b(binary|bool(ean)?|mask)\b"):
        return generator.permutation(np.arange(np.prod(shape)) % 2 == 0).reshape(shape)
    is_positive = not signed or says(r"positive(?!.(semi.?)?definite)|non-?negative|probabilit")
    is_positive |= says(r"\b(magnitudes?|counts|variances?)\b")
    array = generator.uniform(0.1, 0.9, shape) if is_positive else generator.uniform(-2, 2, shape)
    if says(r"(sums?|adds? up) to (1|one)|stochastic matrix|probability (vector|distribution)"):
        axis = 0 if says("column") else -1
        return abs(array) / abs(array).sum(axis=axis, keepdims=True)
    if len(shape) == 1 and says("sorted|increasing|ascending"):
        return np.sort(array)
    if len(shape) == 2 and says(r"(column|vector) of one'?s"):
        array[:, 0] = 1
    if len(shape) != 2 or shape[0] != shape[1]:
        return array
    heavy = np.diag(abs(array).sum(axis=1) + 1)
    if says("adjacency|distance matrix"):
        return np.triu(abs(array), 1) + np.triu(abs(array), 1).T
    if says("definite"):
        return array @ array.T + np.eye(shape[0]) / 10
    if says("orthogonal|orthonormal"):
        return np.linalg.qr(array)[0]
    if says("symmetric|hermitian"):
        array = (array + array.T) / 2
    if says("triangular"):
        return (np.tril(array) if says("lower") else np.triu(array)) + heavy
    if says("tridiagonal"):
        return np.triu(np.tril(array, 1), -1) + heavy
    return array + 2 * heavy if says("dominant") else array
