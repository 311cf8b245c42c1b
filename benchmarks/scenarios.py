"""What is timed, and the targets. Each scenario is given the size of a class."""

from collections.abc import Callable

from benchmarks import ours, peers
from benchmarks.measure import Job, Scenario, Target
from benchmarks.outcome import Tool
from benchmarks.submissions import DEFAULT_RUBRIC, correct, in_octave, wrong
from benchmarks.workbench import DATA

_OTHER_RUBRICS = ("vectorized", "gradients", "regularized", "layers")
_SAVES = 6
_TRAINING_AND_PLOTS = f"""import matplotlib.pyplot as plt
X, y = np.loadtxt({str(DATA / "x.dat")!r}), np.loadtxt({str(DATA / "y.dat")!r})
for rate in (0.01, 1, 20):
    plt.plot(batch_gd(X, y, rate, 200)[2], label=rate)
plt.legend(); plt.savefig("rates.png"); plt.close()
for shuffled in (False, True):
    w, b, biases, estimates = sgd(X, y, 0.01, 5, shuffled)
    _, (left, right) = plt.subplots(1, 2)
    left.plot(biases); right.plot(estimates); plt.savefig("sgd.png"); plt.close()
plt.scatter(*X.T, c=y); plt.savefig("data.png"); plt.close()"""
_PLOTTING = """import matplotlib.pyplot as plt
descend = batch_gd
def batch_gd(X, y, alpha, num_iters):
    w, b, history = descend(X, y, alpha, num_iters)
    plt.figure(); plt.plot(history); plt.close()
    return w, b, history"""


def _plain(tool: Tool, students: int = 1) -> Job:
    unanswered = correct().plus("ANSWERS = {}", score=91)
    return Job(tool, [correct()], students, control=unanswered)


def _race(
    title: str, repeats: int, students: int, tools: dict[str, tuple[Tool, float]]
) -> Scenario:
    """Each tool comes with how many times faster we aim to be, or 0."""
    jobs = {name: _plain(tool, students) for name, (tool, _) in tools.items()}
    targets = [Target("grade", "faster", aim, name) for name, (_, aim) in tools.items() if aim]
    return Scenario(title, repeats, jobs, targets)


def one_file(_: int) -> Scenario:
    tools: dict[str, tuple[Tool, float]] = {
        "grade": (ours.one_file(), 0),
        "floor": (peers.floor, 0),
        "pytest + Hypothesis": (peers.pytest, 2.5),
        "nbgrader validate": (peers.nbgrader_validate, 0),
        "otter check": (peers.otter_check, 0),
    }
    return _race("One file", 7, 1, tools)


def whole_class(students: int) -> Scenario:
    tools: dict[str, tuple[Tool, float]] = {
        "grade": (ours.whole_class(), 0),
        "release 0.1.1": (ours.in_release("0.1.1", ours.whole_class()), 1),
        "floor": (peers.floor, 0),
        "pytest + Hypothesis": (peers.pytest, 2.5),
    }
    return _race(f"{students} students", 3, students, tools)


def notebooks(students: int) -> Scenario:
    """Our own tool reads a notebook, while the peers' drivers put a script into theirs."""
    example = correct().plus(_TRAINING_AND_PLOTS, 100)
    jobs = {"grade": Job(ours.whole_class(), [example], students, ".ipynb")}
    for name, tool in ("nbgrader", peers.nbgrader_autograde), ("Otter", peers.otter_api):
        jobs[name] = Job(tool, [example], students)
    targets = [Target("grade", "faster", 2.5, name) for name in ("nbgrader", "Otter")]
    return Scenario(f"{students} notebooks that train and plot at top level", 1, jobs, targets)


def rewording(students: int) -> Scenario:
    mixed = [example for mistake in wrong() for example in (*[correct()] * 3, mistake)]
    jobs = {
        "all correct": Job(ours.reworded_class, [correct()], students),
        "a quarter wrong": Job(ours.reworded_class, mixed, students),
    }
    targets = [Target(f"{name}, reworded", "within", 0.1, name) for name in jobs]
    return Scenario("A class after a change to points, titles and hints", 3, jobs, targets)


def libraries(students: int) -> Scenario:
    expit = correct().plus("from scipy.special import expit as sigmoid", 100)
    plotting = correct().plus(_PLOTTING, 100)
    jobs, targets = {}, []
    for name, example in ("scipy.special", expit), ("pyplot", plotting):
        jobs[name] = Job(ours.whole_class(), [example], students)
        jobs[f"{name}, pytest"] = Job(peers.pytest, [example], students)
        targets.append(Target(name, "faster", 2.5, f"{name}, pytest"))
    return Scenario(f"{students} students whose functions use a slow library", 1, jobs, targets)


def octave(students: int) -> Scenario:
    tools = {"grade": ours.whole_class(), "bare octave-cli": peers.bare_octave}
    jobs = {name: Job(tool, [in_octave()], students, ".m") for name, tool in tools.items()}
    target = Target("grade", "within", 1.25, "bare octave-cli")
    return Scenario(f"{students} students who wrote Matlab", 3, jobs, [target])


def half_wrong(students: int) -> Scenario:
    mixed = [example for mistake in wrong() for example in (correct(), mistake)]
    jobs = {
        "all correct": _plain(ours.whole_class(), students),
        "half wrong": Job(ours.whole_class(), mixed, students),
    }
    target = Target("half wrong", "within", 1.5, "all correct")
    return Scenario(f"Diagnosis and plots for {students} students", 3, jobs, [target])


def diagnosis(_: int) -> Scenario:
    mistakes = wrong()
    jobs = {
        "correct file": _plain(ours.one_file()),
        "wrong files": Job(ours.one_file(), mistakes, len(mistakes)),
    }
    allowed = {"wrong files": 0.5, "wrong files, the slowest": 3}
    targets = [Target(figure, "adds", most, "correct file") for figure, most in allowed.items()]
    return Scenario("Diagnosis of one file", 3, jobs, targets)


def warm(_: int) -> Scenario:
    tools = {"--watch": ours.watch, "grader.grade()": ours.python_api}
    targets = [Target(name, "within", 1.5, "own computing") for name in tools]
    tools["own computing"] = peers.own_computing
    jobs = {name: _plain(tool, _SAVES) for name, tool in tools.items()}
    return Scenario("Grading again", 9, jobs, targets)


def stages(_: int) -> Scenario:
    jobs = {
        "grading": _plain(ours.stages, _SAVES),
        "own computing": _plain(peers.own_computing, _SAVES),
    }
    return Scenario("Where the time goes", 9, jobs)


def startup(_: int) -> Scenario:
    jobs = {"--help": Job(ours.help_text), "cold key": _plain(ours.one_file(cold=True))}
    targets = [Target("--help, NumPy", "at most", 0), Target("cold key", "at most", 3)]
    return Scenario("Starting", 5, jobs, targets)


def html(_: int) -> Scenario:
    jobs = {"--html": _plain(ours.with_page), "one pyplot figure": Job(ours.one_pyplot_figure)}
    return Scenario(
        "A page with plots", 5, jobs, [Target("--html", "within", 2, "one pyplot figure")]
    )


def confinement(_: int) -> Scenario:
    jobs = {
        "confined": _plain(ours.one_file()),
        "--no-sandbox": _plain(ours.one_file("--no-sandbox")),
    }
    return Scenario("Confinement", 31, jobs, [Target("confined", "adds", 0.015, "--no-sandbox")])


def endless_loop(_: int) -> Scenario:
    """Nothing else calls `sgd`, while everything may call `sigmoid`."""
    jobs = {
        f"in {head}": Job(
            ours.one_file(), [correct().plus(f"def {head}:\n while True: pass", None)]
        )
        for head in ("sgd(X, y, alpha, epochs, shuffle)", "sigmoid(z)")
    }
    return Scenario("An endless loop", 3, jobs, [Target(name, "at most", 3) for name in jobs])


def variety(students: int) -> Scenario:
    kinds = {rubric: (correct(rubric=rubric), rubric, ".py") for rubric in _OTHER_RUBRICS}
    kinds["notebook"] = correct(), DEFAULT_RUBRIC, ".ipynb"
    kinds["pure Python"] = correct("loops"), DEFAULT_RUBRIC, ".py"
    jobs = {"ten times the data": Job(ours.with_tenfold_data, [correct()])}
    for name, (example, rubric, suffix) in kinds.items():
        options = "--rubric", rubric
        jobs[name] = Job(ours.one_file(*options), [example], 1, suffix)
        jobs[f"{name} × {students}"] = Job(ours.whole_class(*options), [example], students, suffix)
    jobs["pure Python, floor"] = Job(peers.floor, [correct("loops")])
    return Scenario("Other work", 1, jobs)


def verify(_: int) -> Scenario:
    jobs = {rubric: Job(ours.verify(rubric)) for rubric in (DEFAULT_RUBRIC, *_OTHER_RUBRICS)}
    targets = []
    for rubric in (DEFAULT_RUBRIC, "layers"):
        jobs[f"{rubric}, release 0.2.0"] = Job(ours.in_release("0.2.0", ours.verify(rubric)))
        targets.append(Target(rubric, "faster", 3, f"{rubric}, release 0.2.0"))
    return Scenario("grade verify", 1, jobs, targets)


def scale(students: int) -> Scenario:
    jobs = {
        f"{size:,} students": _plain(ours.whole_class(rerun=True), size)
        for size in (4 * students, 40 * students)
    }
    small, large = jobs
    targets = [
        Target(large, "within", 11, small),
        Target(f"{large}, largest process", "at most", 300),
        *(Target(f"{name}, rerun", "within", 0.1, name) for name in jobs),
    ]
    return Scenario("Scale", 1, jobs, targets)


def review(students: int) -> Scenario:
    jobs = {"pages": Job(ours.review(40 * students))}
    targets = [Target(name, "at most", 0.2) for name in ("pages", "pages, the slowest request")]
    targets.append(Target("pages, then upload.csv", "at most", 1))
    return Scenario(f"grade review on {40 * students:,} students", 1, jobs, targets)


SCENARIOS: dict[str, Callable[[int], Scenario]] = {
    "one-file": one_file,
    "class": whole_class,
    "notebooks": notebooks,
    "rewording": rewording,
    "libraries": libraries,
    "octave": octave,
    "half-wrong": half_wrong,
    "diagnosis": diagnosis,
    "warm": warm,
    "stages": stages,
    "startup": startup,
    "html": html,
    "confinement": confinement,
    "endless-loop": endless_loop,
    "variety": variety,
    "verify": verify,
    "scale": scale,
    "review": review,
}
