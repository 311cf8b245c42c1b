"""The calls that are known to leave their arguments alone.

These lists only save time. A call that is on none of them is taken to change all that it is given.
"""

import inspect
from enum import Enum, auto
from functools import cache

import numpy as np


class Gives(Enum):
    """What a harmless call returns."""

    NUMBER = auto()
    TEXT = auto()
    ARRAY = auto()
    """A new one."""
    VIEW = auto()
    """An array that may share its numbers with an argument."""
    PART = auto()
    """An argument or a part of one, or something new that holds such parts."""
    COPY = auto()
    """A new container of the arguments' parts."""
    ITERATOR = auto()
    FIGURE = auto()
    WRAPPER = auto()
    """A function that does what the first argument does."""


def _table(prefix: str, **words: str) -> dict[str, Gives]:
    return {prefix + w: Gives[kind.upper()] for kind, text in words.items() for w in text.split()}


_REDUCTIONS = """
    all any argmax argmin argsort clip cumsum dot max mean median min nonzero prod repeat round
    std sum trace var
"""
_FUNCTIONS = {
    **_table(
        "builtins.",
        number="bool callable complex exit float hasattr id int isinstance len print quit range "
        "display all any",
        text="format input repr str",
        array="abs pow round",
        part="max min sum",
        copy="dict frozenset list set sorted tuple",
        iterator="enumerate filter map reversed zip",
    ),
    **_table(
        "numpy.",
        number="allclose array_equal isscalar ndim shape size set_printoptions errstate",
        array=_REDUCTIONS
        + """amax amin append arange argwhere around average bincount column_stack concatenate
        copy corrcoef count_nonzero cov delete empty empty_like eye finfo full full_like hstack
        identity inner insert isclose linspace logspace meshgrid nan_to_num ones ones_like outer
        sort stack tile unique vstack where zeros zeros_like genfromtxt load loadtxt""",
        view="""array asarray asmatrix atleast_1d atleast_2d diag expand_dims float32 float64 int32
        int64 mat matrix ravel reshape split squeeze transpose""",
        wrapper="vectorize",
    ),
    **_table(
        "numpy.random.",
        array="choice normal permutation rand randint randn random random_sample uniform",
    ),
    **_table("pandas.", array="get_dummies read_csv read_table", view="DataFrame Series concat"),
    **_table("scipy.", array="io.loadmat special.expit special.logsumexp"),
    **_table("sklearn.", array="model_selection.train_test_split"),
    **_table("tqdm.", iterator="tqdm trange notebook.tqdm auto.tqdm"),
    **_table("time.", number="perf_counter sleep time"),
    **_table("copy.", copy="copy"),
    # The grader has its own working folder, streams and process, which a script is not to change.
    **_table("os.", number="_exit abort chdir system", text="getcwd path.join"),
    **_table("sys.", number="exit"),
}
_PACKAGES = {
    **_table("", number="math numpy.testing", array="numpy.linalg scipy.optimize sklearn.metrics"),
    **_table("", number="sys.stdin sys.stdout sys.stderr"),
    **_table("", figure="matplotlib mpl_toolkits pylab seaborn IPython.display"),
}
# These turn a warning into an error or hide it, which matters only to code that catches it.
ERROR_SETTINGS = ("numpy.seterr", "warnings.filterwarnings", "warnings.simplefilter")
CAUGHT_WARNINGS = {"FloatingPointError", "RuntimeWarning", "Warning"}
METHODS = _table(
    "",
    number="index info item",
    array=_REDUCTIONS
    + "apply corr count describe drop dropna flatten isin isna isnull map tolist "
    + "unique value_counts",
    view="as_matrix astype head ravel reshape squeeze tail to_numpy transpose",
    part="get",
    copy="copy keys values",
    iterator="items iterrows",
    figure="hist plot",
)
"""Those of arrays, tables and built-in containers."""
NUMBER_ATTRIBUTES = {"shape", "size", "ndim", "dtype"}
IN_PLACE_OPTIONS = ("out", "inplace", "copy", "overwrite")
READ_FILES = ("load", "read", "genfromtxt")
"""How the names begin of those harmless functions that read a file."""
ONLY_CHANGE_FILES = {f"os.{name}" for name in ("makedirs", "mkdir", "remove", "rename", "unlink")}
ONLY_CHANGE_SETTINGS = ("pandas.set_option", "sys.")
LEAVE_FILES_ALONE = {"sklearn", "heapq", "collections", "functools", "itertools", "random", "re"}


@cache
def function_gives(path: str) -> Gives | None:
    """What a library's function returns, or None if it is not known to be harmless."""
    if isinstance(in_numpy(path), np.ufunc):
        return Gives.ARRAY
    for package, gives in _PACKAGES.items():
        if path.startswith(f"{package}."):
            return gives
    return _FUNCTIONS.get(path)


def in_numpy(path: str) -> object:
    """What a path like `numpy.pi` stands for, or None."""
    package, _, name = path.partition(".")
    return vars(np).get(name) if package == "numpy" else None


@cache
def inputs_of(path: str) -> int | None:
    """How many arguments come before the one that takes the result, if there is such a one."""
    function = in_numpy(path)
    if isinstance(function, np.ufunc):
        return function.nin
    if not callable(function) or isinstance(function, type):
        return None
    try:
        names = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return 2  # Older NumPy does not describe `dot` or `concatenate`.
    return next((n for n, name in enumerate(names) if name.startswith(IN_PLACE_OPTIONS)), None)
