"""An auto-grader for numerical homework."""

from importlib import import_module

__version__ = "0.3.0"
__all__ = ["CheckResult", "GradeError", "Report", "check", "grade", "mistake"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from grader.api import check, grade
    from grader.key.mistakes import mistake
    from grader.model.errors import GradeError
    from grader.report.record import CheckResult, Report
else:
    # Loaded on first use: the command, the worker and pytest all import this package.
    _HOMES = {
        "CheckResult": "report.record",
        "GradeError": "model.errors",
        "Report": "report.record",
        "check": "api",
        "grade": "api",
        "mistake": "key.mistakes",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'grader' has no attribute {name!r}")
        return getattr(import_module(f"grader.{_HOMES[name]}"), name)
