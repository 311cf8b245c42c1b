"""Functions that take the place of Octave's own in a student's code, unless the student has one."""

import re
from collections.abc import Collection
from pathlib import Path

FORBIDDEN, MISSING, BROKEN = "grader:forbidden", "grader:missing", "grader:broken"

# These would fail with no screen, wait for a person, or change the server's folder or path.
IGNORED = """
    figure plot plot3 subplot scatter scatter3 semilogx semilogy loglog line contour contourf surf
    surfc mesh meshc bar hist histogram stem stairs area fill patch quiver errorbar fplot ezplot
    image imagesc imshow colorbar colormap legend title sgtitle xlabel ylabel zlabel text xline
    yline xlim ylim zlim xticks yticks axis axes grid box hold view gca gcf clf cla close shg set
    drawnow refresh print saveas savefig tiledlayout nexttile waitbar animatedline addpoints
    graphics_toolkit pause keyboard kbhit waitforbuttonpress beep clc more diary dbstop profile
    cd chdir addpath rmpath pkg
"""
_REFUSAL = "error('grader:refused', 'It called %s, {}', mfilename);"
_BODIES = {
    **dict.fromkeys(IGNORED.split(), "varargout = cell(1, nargout);"),
    **dict.fromkeys(
        ("exit", "quit"), _REFUSAL.format("which would end Octave. Return a result instead.")
    ),
    "input": _REFUSAL.format("but nobody is there to type an answer."),
    "fclose": """varargout = {0};
        if ~ischar(varargin{1}), builtin('fclose', varargin{1}); end""",
    # A seed that is taken from the clock would give another score on each run.
    "rng": """varargout = {struct()};
        if nargin && isnumeric(varargin{1})
          rand('state', varargin{1}); randn('state', varargin{1});
        end""",
    "time": "global clock__; clock__ = sum(clock__) + 1; varargout = {1e9 + clock__};",
    "cputime": "varargout = {time() - 1e9};",
    "now": "varargout = {datenum(1970, 1, 1) + time() / 86400};",
    "clock": "varargout = {datevec(now())};",
}
# Octave's own start a program to lay out their text.
_WITHOUT_MAKEINFO = {
    "__makeinfo__": "varargout = {varargin{1}, 0};",
    "print_usage": """names = [varargin, {dbstack()(2:end).name}];
        error('Octave:invalid-fun-call', 'Invalid call to %s: check its arguments.', names{1});""",
}
# This is read on import, before the worker is confined.
_MATLABS = {
    match[1]: match[0]
    for match in re.finditer(
        r"^function (?:[^=\n]+= )?(\w+)\(.*?^end\n",
        Path(__file__).with_name("matlab__.m").read_text("utf-8"),
        re.MULTILINE | re.DOTALL,
    )
}
_NEEDS = {"clock": ("now", "time"), "now": ("time",), "cputime": ("time",)}

_FITTING = "glmfit fitglm fitlm mnrfit fitmnr logistic_regression regress lassoglm lasso ridge"
# For what a rubric may forbid in Python, the functions that do the same work here.
COUNTERPARTS = {
    "scipy.optimize": "fminunc fminsearch fminbnd fmincon fsolve fzero sqp qp glpk quadprog "
    "linprog lsqnonneg pqpnonneg lsqnonlin lsqcurvefit",
    "scipy.integrate": "quad quadl quadv quadgk quadcc integral integral2 integral3 dblquad trapz "
    "cumtrapz ode23 ode23s ode45 ode15s lsode",
    "scipy.interpolate": "interp1 interp2 interpn spline pchip griddata",
    "sklearn": f"{_FITTING} fitclinear fitcsvm fitcknn kmeans pca",
    "statsmodels": _FITTING,
}


def standins(mentioned: Collection[str]) -> dict[str, str]:
    """The source of each stand-in that code with these words in it may need."""
    names = _BODIES.keys() & mentioned
    names.update(*(_NEEDS.get(name, ()) for name in list(names)))
    return {name: _function(name, _BODIES[name]) for name in names}


def matlabs_for(code: str) -> dict[str, str]:
    """The source of each of Matlab's functions that this code calls, directly or not."""
    found: dict[str, str] = {}
    pending = [code]
    for source in pending:
        for called, named in re.findall(r"\b(\w+) *\(|[@'](\w+)", source):
            name = called or named
            if name in _MATLABS and name not in found:
                found[name] = _MATLABS[name]
                pending.append(found[name])
    return found


def is_matlabs(path: str) -> bool:
    """Whether a file that Octave names in an error is one of those."""
    return Path(path).stem in _MATLABS


def on_the_path(forbid: list[str], allow: list[str]) -> dict[str, str]:
    """The sources that replace Octave's own for its library too, and for `builtin` and `eval`."""
    solvers = {name: raising(name, FORBIDDEN) for name in _forbidden_solvers(forbid, allow)}
    return solvers | {name: _function(name, body) for name, body in _WITHOUT_MAKEINFO.items()}


def raising(name: str, identifier: str) -> str:
    """The source of a function that only raises that error, with its own name as the message."""
    return _function(name, f"error('{identifier}', '{name}');")


def calling_handle(name: str) -> str:
    """The source of a function that stands for a script's `name = @(x) ...`."""
    call = f"[varargout{{1:max(1, nargout)}}] = handles__.{name}(varargin{{:}});"
    return _function(name, f"global handles__; {call}")


def _forbidden_solvers(forbid: list[str], allow: list[str]) -> set[str]:
    """The counterparts of the Python packages that a rubric forbids."""
    covered = [
        names
        for package, names in COUNTERPARTS.items()
        if any(f"{package}.".startswith(f"{entry}.") for entry in forbid) and package not in allow
    ]
    return set(" ".join(covered).split()) - _last_words(allow)


def forbidden_by_name(forbid: list[str], allow: list[str]) -> set[str]:
    """`inv` for `numpy.linalg.inv`, and any of Octave's functions that a rubric names itself."""
    return _last_words(forbid) - _last_words(allow)


def _last_words(paths: list[str]) -> set[str]:
    words = (path.rpartition(".")[2] for path in paths)
    return {word for word in words if word.isascii() and word.isidentifier()}


def _function(name: str, body: str) -> str:
    return f"function varargout = {name}(varargin)\n{body}\nend\n"
