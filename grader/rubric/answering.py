"""Writing the answer to a question into a rubric's file, and changing nothing else there."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from grader.model.errors import GradeError
from grader.model.files import write_whole
from grader.model.rubric import Rubric
from grader.model.text import suggest
from grader.rubric.document import RubricFile


def find_question(rubric: Rubric, word: str) -> str:
    """The id of the one open question that has this id, or is of this function or check."""
    questions = rubric.questions()
    if not questions:
        raise GradeError(f"The rubric {rubric.name or rubric.title} has no open question.")
    found = []
    for id, asking in questions.items():
        if word == id or any(word in (check.id, each.call) for check, each in asking):
            found.append(id)
    if len(found) > 1:
        raise GradeError(f"`{word}` has several questions. Name one of {', '.join(found)}.")
    if not found:
        raise GradeError(f"`{word}` is not one of the questions. {suggest(word, questions)}")
    return found[0]


def save_answer(path: Path, question: str, *, is_assigned: bool) -> None:
    """Change `unconfirmed: true` to `false` for a yes, or to `declined` for a no."""
    if path.suffix.lower() == ".zip":
        raise GradeError(f"{path} is a bundle. Save the answer in the rubric that it is made from.")
    document = RubricFile(path)
    rubric = document.read(Rubric)
    if question not in rubric.questions():
        raise GradeError(f"{path} no longer has the open question {question}.")
    word = "false" if is_assigned else "declined"
    by_hand = f"Write `unconfirmed: {word}` there yourself."
    try:
        text = document.content.decode()
    except UnicodeDecodeError:
        raise GradeError(f"{path} is not in UTF-8, so it was left alone. {by_hand}") from None
    for start, end in sorted(_places(text, rubric, question), reverse=True):
        text = text[:start] + word + text[end:]
    if _read(text) != rubric.answered({question: is_assigned}):
        raise GradeError(
            f"In {path}, the condition of {question} shares its keys with others through an "
            f"anchor, so the file was left alone. {by_hand}"
        )
    # A link stays a link, and the file keeps its permissions.
    target = path.resolve()
    mode = target.stat().st_mode
    write_whole(target, text.encode())
    target.chmod(mode)


def _places(text: str, rubric: Rubric, question: str) -> Collection[tuple[int, int]]:
    """Where the value of `unconfirmed` is, in each condition that asks the question."""
    places = set()
    root = yaml.compose(text, yaml.SafeLoader)
    for check, check_node in zip(rubric.checks, _items(_under(root, "checks")), strict=False):
        for condition, node in zip(check.also, _items(_under(check_node, "also")), strict=False):
            value = _under(node, "unconfirmed")
            if value and condition.unconfirmed is True and condition.question == question:
                places.add((value.start_mark.index, value.end_mark.index))
    return places


def _under(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _read(text: str) -> Rubric | None:
    with TemporaryDirectory() as folder:
        draft = Path(folder, "rubric.yaml")
        draft.write_bytes(text.encode())
        try:
            return RubricFile(draft).read(Rubric)
        except GradeError:
            return None
