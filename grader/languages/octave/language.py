"""Matlab and Octave as the judge sees them."""

from grader.languages import Language
from grader.languages.octave import install, search, syntax
from grader.languages.outline import Needs, Outline
from grader.model.key import AnswerKey
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS
from grader.model.values.tree import Arguments
from grader.sandbox.process import Interpreted
from grader.sandbox.wire import Found, Load


class Octave(Language):
    """Files ending in .m or .mlx, which GNU Octave runs."""

    title = "Octave"
    crash_causes = "very deep recursion or a huge array"
    comment = "%"
    notation = syntax.MatlabNotation()
    main_file = "submission.m"
    uses_authors_starter = False
    tells_vectors_apart = False
    reports_overflow = False
    sums_along_single_rows = True
    apt_packages = ("octave",)
    finds_functions_by_file_name = True
    stands_in_for = "Matlab"
    data_suffixes = (".txt", ".csv", ".dat", ".mat")
    library_folder = "lib"
    course_tools = ("submit.m",)  # Coursera's, which sends the work to the course.

    def job(self, load: Load) -> Interpreted:
        return install.job_for(load)

    def outline(self, name: str, module: str, content: bytes, rubric: Rubric) -> Outline:
        return search.outline(name, module, content, rubric)

    def needs(self, name: str, content: bytes) -> Needs:
        return search.needs(name, content)

    def write_call(
        self, key: AnswerKey, function: str, found: Found, arguments: Arguments, by_name: list[str]
    ) -> str:
        written = [
            syntax.identifier(name) if name in by_name else syntax.literal(arguments[name])
            for name, _ in found.parameters
        ]
        remark = "  % on the data set" if by_name else ""
        returns = key.rubric.functions[function].returns
        return syntax.signature(found.name, written, returns) + remark

    def write_answer(self, key: str) -> str:
        return f"{ANSWERS}.{syntax.identifier(key)}"

    def starter(self, key: AnswerKey) -> dict[str, str]:
        """A script with its functions at the end, as Matlab wants them."""
        rubric = key.rubric
        values = []
        for name in dict.fromkeys(
            [*rubric.with_role("variable"), *rubric.constants, *key.inputs.constants]
        ):
            about = rubric.constants[name].about if name in rubric.constants else ""
            values.append(f"{_comment(about)}{name} = [];\n")
        for check in (check for check in rubric.checks if check.answer or check.manual):
            values.append(f"{_comment(check.title)}{self.write_answer(check.answer_key)} = [];\n")
        functions = []
        for name, entry in rubric.with_role("function").items():
            head = syntax.signature(name, list(map(syntax.identifier, entry.takes)), entry.returns)
            about = _comment(entry.about, indent="    ")
            functions.append(f"function {head}\n{about}    {syntax.NOT_WRITTEN}\nend\n")
        rows = " and ".join(_rows(rubric))
        but = f" (but not {rows})" if rows else ""
        opening = (
            f"% Vectors arrive as columns{but}, and may be returned either way.\n"
            "1;  % This tells Octave that the file is a script.\n"
        )
        return {self.main_file: "\n".join([opening, *values, *functions])}


def _rows(rubric: Rubric) -> list[str]:
    """The arguments that some call passes as a row."""
    found = set()
    for inputs in (rubric.inputs, *(group.inputs for group in rubric.cases.values())):
        for name, spec in inputs.items():
            if len(spec.shape) == 2 and spec.shape[0] == 1:
                found.add(name)
    for _, _, condition in rubric.conditions():
        for name, value in condition.settings.items():
            if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
                found.add(name)
    return sorted(found)


def _comment(text: str, indent: str = "") -> str:
    return f"{indent}% {' '.join(text.split())}\n" if text else ""
