"""Python as the judge sees it."""

from grader.languages import DEFAULT_SERVER, Language
from grader.languages.outline import Needs, Outline
from grader.languages.python.starter import MAIN_FILE, starter_pieces
from grader.model.key import AnswerKey
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS
from grader.model.values.notation import PYTHON
from grader.model.values.show import literal
from grader.model.values.tree import Arguments
from grader.sandbox.process import InProcess
from grader.sandbox.wire import Found, Load
from grader.source.scenarios import as_script


class Python(Language):
    """Scripts, modules and Jupyter notebooks, which the worker runs in its own process."""

    title = "Python"
    crash_causes = "ctypes, very deep recursion or a huge array"
    comment = "#"
    notation = PYTHON
    main_file = MAIN_FILE
    uses_authors_starter = True
    tells_vectors_apart = True
    reports_overflow = True
    sums_along_single_rows = False
    apt_packages = ()
    finds_functions_by_file_name = False
    package_file = "__init__.py"

    def job(self, load: Load) -> InProcess:
        return InProcess(DEFAULT_SERVER)

    def outline(self, name: str, module: str, content: bytes, rubric: Rubric) -> Outline:
        from grader.languages.python import search  # Only a hand-in of several files waits for it.

        return search.outline(name, module, content, rubric)

    def needs(self, name: str, content: bytes) -> Needs:
        from grader.languages.python import search

        return search.needs(name, content)

    def write_call(
        self, key: AnswerKey, function: str, found: Found, arguments: Arguments, by_name: list[str]
    ) -> str:
        entry = key.rubric.functions[function]
        written = {}
        for name in entry.takes:
            if name in by_name:
                shape = getattr(arguments[name], "shape", None)
                is_as_given = shape == key.inputs.data.arrays[name].shape
                written[name] = name if is_as_given else f"{name}.reshape{shape}"
            else:
                written[name] = literal(arguments[name])
        remark = "  # on the data set" if by_name else ""
        if entry.role == "scenario":
            return as_script(key.scenarios, function, written, entry.returns) + remark
        parts = []
        for name, keyword in found.parameters:
            if name in written:
                parts.append(f"{keyword}={written[name]}" if keyword else written[name])
        return f"{found.name}({', '.join(parts)}){remark}"

    def write_answer(self, key: str) -> str:
        return f'{ANSWERS}["{key}"]'

    def starter(self, key: AnswerKey) -> dict[str, str]:
        return {file: "\n\n\n".join(pieces) + "\n" for file, pieces in starter_pieces(key).items()}

    def starter_cells(self, key: AnswerKey) -> list[str]:
        pieces = starter_pieces(key)
        return pieces[MAIN_FILE] if list(pieces) == [MAIN_FILE] else []
