"""Loading the graded functions, constants and answers of a submission, or saying why not."""

import ast
import sys
from itertools import islice
from types import FunctionType

from msgspec.structs import replace

from grader.languages.python.answers import answers_in, as_constant
from grader.languages.python.binding import Binding, Mismatch
from grader.languages.python.explain import Explainer
from grader.languages.python.libraries import Ban, Usage, import_ahead, imported_for
from grader.languages.python.lookup import Lookup
from grader.languages.python.modules import ModuleRun, Project, StudentModule
from grader.languages.python.notes import advice_on, notes_on
from grader.model.edits import Span
from grader.model.errors import GradeError
from grader.model.submission import ANSWERS, files_fitting
from grader.model.text import nearest
from grader.sandbox.wire import Fault, Found, Load, Loaded, Needs, Wanted, sendable
from grader.source.names import head
from grader.source.plan import Role


class Inventory:
    """The graded things in one submission.

    After `take`, `bindings` holds each graded function, ready to be called.
    """

    def __init__(self, project: Project, request: Load) -> None:
        self.project, self.request = project, request
        self.explainer = Explainer(project)
        self.bindings: dict[str, Binding] = {}
        self.homes: dict[str, tuple[ModuleRun, str]] = {}
        """For each name that was found, its run and the student's spelling of it. The run's
        `bound_by` leads to the statement, and so to its file, cell and lines."""
        self._ban = Ban(project, request.forbid, request.allow)
        self._lookup = Lookup(project, request)
        self._constants = [*request.constants, ANSWERS]
        self._values: dict[str, object] = {}
        self._places: dict[str, str] = {}
        project.functions = {*self._lookup.spellings, *request.names}
        project.fatal = request.fatal

    def needs(self) -> Needs | None:
        """The slow libraries on offer that the graded code will import."""
        request, libraries = self.request, set[str]()
        for module in self._lookup.searched if request.on_offer else []:
            planner = module.planner
            code = [name for name in self.project.functions if module.offers(name)]
            plans = [planner.plan([name], Role.CODE) for name in code]
            plans.append(planner.plan(self._constants, Role.CONSTANT))
            if request.variables:
                plans.append(planner.plan(request.variables, Role.VARIABLE))
            libraries.update(imported_for(module, plans, request.on_offer))
        return Needs(sorted(libraries)) if libraries else None

    def take(self) -> Loaded:
        """Run the statements that the graded names need, and report what was found."""
        request = self.request
        # Variables come first, so that they find the random generators as a script does.
        self._values = {name: self._variable(name) for name in request.variables}
        constants = {name: self._constant(name) for name in request.constants}
        answers = self._answers()
        functions = {wanted.names[0]: self._function(wanted) for wanted in request.functions}
        self._values |= {n: self._code(n) for n in request.names if n not in self._values}
        loaded = Loaded(
            functions=functions,
            constants=constants,
            answers=answers.message if isinstance(answers, Fault) else answers,
            answers_raised_at=answers.raised_at if isinstance(answers, Fault) else None,
            defined=[sendable(name, 200) for name in islice(self._lookup.definitions, 500)],
            notes=[sendable(note, 400) for note in notes_on(self.project, self._lookup.unreadable)],
            problem=self._problem(),
            places={name: sendable(place, 400) for name, place in self._places.items()},
            advice=[sendable(advice, 400) for advice in advice_on(self.project)],
        )
        sys.meta_path.insert(0, self._ban)
        # A helper may still be asked for a name, and that is then a part of the call.
        self.project.announce = lambda place, slow: None
        return loaded

    def value(self, name: str) -> object | Fault:
        """One of the request's `names` or `variables`, once `take` has loaded them."""
        return self._values[name]

    def fault(
        self,
        message: str,
        package: str | None = None,
        raised_at: Span | None = None,
        *,
        final: bool = False,
    ) -> Fault:
        """A Fault for the judge. A missing package that is also forbidden counts as forbidden."""
        if package and self._ban.bars_importing(package):
            return self._banned(package)
        package = package and sendable(package, 200)
        return Fault(sendable(message, 8000), package, final, raised_at=raised_at)

    def _banned(self, package: str) -> Fault:
        return Fault(
            f"It uses {package}, which this assignment forbids: write the method yourself."
        )

    def _undefined(self, names: list[str], modules: list[StudentModule]) -> Fault | None:
        """The error that kept a name from being defined, here or in a file that it comes from."""
        for name in names:
            for module in modules:
                for run in module.runs or [ModuleRun(module)]:
                    if cause := self.explainer.why_undefined(run, name):
                        return self.fault(*cause)
        return None

    def _missing(self, sentence: str, name: str, offer: str) -> Fault:
        """A failed star import is mentioned only if the file seems to count on it for the name."""
        main = self.project.main
        uses = (s.names.reads | s.names.reads_when_called for s in main.program.statements)
        relied_on = name not in main.program.binders and any(name in used for used in uses)
        for run in main.runs if relied_on and not offer else []:
            if cause := self.explainer.lost_star(run, name):
                return self.fault(f"{sentence}\n{cause.message}", cause.package)
        return replace(self.fault(sentence + offer), unwritten=not offer)

    def _function(self, wanted: Wanted) -> Found | Fault:
        try:
            modules = self._lookup.modules_for(wanted)
        except GradeError as error:
            return self.fault(str(error))
        signature = f"({', '.join(wanted.takes)})"
        data = None
        for module, name in self._lookup.candidates(wanted.names, modules):
            if self._lookup.has(run := module.load([name], Role.CODE), name):
                if callable(run.globals[name]):
                    return self._bind(wanted, run, name)
                data = data or name
        name = wanted.names[0]
        if fault := self._undefined(wanted.names, modules):
            return fault
        if data:
            return self.fault(f"`{data}` is not a function. Define it as {data}{signature}.")
        where = f" in {modules[0].file}" if wanted.file else ""
        offer = self._lookup.offer_for(name, wanted.takes, modules)
        return self._missing(f"There is no function {name}{signature}{where}.", name, offer)

    def _bind(self, wanted: Wanted, run: ModuleRun, name: str) -> Found | Fault:
        usage = Usage(run, name, wanted.takes)
        if banned := self._vet(name, usage):
            return banned
        try:
            binding = self.bindings[wanted.names[0]] = Binding(run.globals[name], wanted.takes)
        except Mismatch as found:
            expected = f"{name}({', '.join(wanted.takes)})"
            return self.fault(
                f"The parameters do not fit.\nfound     {name}({found})\nexpected  {expected}"
            )
        self.homes[wanted.names[0]] = run, name
        others = [other for other in self.request.functions if other is not wanted]
        uses = [other.names[0] for other in others if usage.names.intersection(other.names)]
        return Found(name, binding.parameters, uses, self._helpers_in(usage, run))

    def _helpers_in(self, usage: Usage, run: ModuleRun) -> dict[str, int]:
        helpers = {}
        for name in sorted(usage.names.difference(self.project.functions)):
            helper = run.globals.get(name)
            if type(helper) is FunctionType and helper.__code__.co_filename in self.project.sources:
                helpers[sendable(name, 200)] = min(helper.__code__.co_argcount, 255)
        return dict(islice(helpers.items(), 64))

    def _code(self, name: str) -> object | Fault:
        """A function, class or value that a scenario uses, looked for first in its `file`."""
        files = [w.file for w in self.request.scenarios if w.file and name in w.uses]
        named = [path for file in files for path in files_fitting(file, self.project.files)]
        modules = sorted(self._lookup.searched, key=lambda module: module.file not in named)
        for module, _ in self._lookup.candidates([name], modules):
            if self._lookup.has(run := module.run_for(name), name):
                self.homes[name] = run, name
                return self._vet(name, Usage(run, name)) or run.globals[name]
        offer = self._lookup.offer_for(name, None, self._lookup.searched)
        fault = self._undefined([name], self._lookup.searched)
        return fault or self._missing(f"`{name}` is not defined.", name, offer)

    def _vet(self, name: str, usage: Usage) -> Fault | None:
        """Apply the ban, and import what is allowed before any call is timed."""
        libraries = sorted(usage.libraries)
        for path in libraries:
            if package := self._ban.covers(path):
                return self._banned(package)
        try:
            if any(head(path) not in ("numpy", "math", "random") for path in libraries):
                self.project.announce(f"the imports of {name}", True)
                for path in libraries:
                    import_ahead(path)
        except RuntimeError:
            pass  # They ended an earlier worker, and the first call will show how.
        return None

    def _computed(self, name: str, together: list[str], role: Role) -> ModuleRun | Fault:
        """The run that holds a constant or a variable. They share one, as it may take long."""
        for module, _ in self._lookup.candidates([name], self._lookup.searched):
            own = [n for n in together if n == name or self._lookup.home_of(n) is module]
            run = module.load(own, role)
            if name in run.globals and (role is Role.CONSTANT or self._lookup.has(run, name)):
                self.homes[name] = run, name
                return run
        bound = [n for module in self._lookup.searched for n in module.program.binders if n != name]
        match = nearest(name, set(bound).difference(self._lookup.graded), cutoff=0.7)
        offer = f" The nearest name in your file is `{match}`." if match else ""
        sentence = (
            f"There is no dictionary {name}." if name == ANSWERS else f"{name} is not defined."
        )
        fault = self._undefined([name], self._lookup.searched)
        return fault or self._missing(sentence, name, offer)

    def _finished(self, name: str, together: list[str], role: Role) -> ModuleRun | Fault:
        if isinstance(run := self._computed(name, together, role), Fault):
            return run
        failure = run.unfinished.get(name)
        # A statement that was left out whole has not touched an earlier value.
        if failure and (failure.started or run.bound_by.get(name) in run.half_read):
            return self.fault(*self.explainer.blame(f"{name} has no final value", failure))
        if place := _place_that_counted(run, name):
            self._places[name] = place
        return run

    def _variable(self, name: str) -> object | Fault:
        if isinstance(run := self._finished(name, self.request.variables, Role.VARIABLE), Fault):
            return run
        # A failed assignment leaves an earlier value, which is not what the file ends with.
        binder = run.bound_by.get(name)
        for failure in run.failures:
            statement = failure.statement
            if binder and name in statement.names.binds and statement.index > binder.index:
                return self.fault(*self.explainer.blame(f"{name} has no final value", failure))
        return self._vet(name, Usage(run, name)) or run.globals[name]

    def _constant(self, name: str) -> float | Fault:
        if isinstance(run := self._finished(name, self._constants, Role.CONSTANT), Fault):
            return run
        if isinstance(number := as_constant(name, run.globals[name]), Fault):
            return self._undefined([name], [run.module]) or number
        return number

    def _answers(self) -> dict[str, bool | float | str | None] | str | Fault:
        if isinstance(run := self._computed(ANSWERS, self._constants, Role.CONSTANT), Fault):
            return run
        return answers_in(run)

    def _problem(self) -> str | None:
        file = self.request.submission.name
        if not any(m.program.statements or m.program.broken for m in self._lookup.searched):
            return f"{file} is empty: there is no code in it to grade."
        if self.homes or self._lookup.has_any_graded_name():
            return None
        functions = self.request.functions
        offers = [
            self._lookup.offer_for(w.names[0], w.takes, self._lookup.searched) for w in functions
        ]
        names = [wanted.names[0] for wanted in functions] or self._lookup.graded
        offer = "".join(dict.fromkeys(offers))
        return sendable(f"{file} defines none of {', '.join(names)}.{offer}", 8000)


def _place_that_counted(run: ModuleRun, name: str) -> str | None:
    """Where a value was set, if the file sets it in other places too."""
    script, statement = run.module.script, run.bound_by.get(name)
    binders = [s for s in script.program.binders.get(name, []) if s.cell.label != script.live_cell]
    if statement and statement.cell.label == script.live_cell:
        written = ast.dump(statement.value or statement.node)
        statement = next(
            (s for s in binders[::-1] if s.value and ast.dump(s.value) == written), None
        )
    return statement.place if statement and len(binders) > 1 else None
