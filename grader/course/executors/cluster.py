"""Tasks shared out on a Dask cluster. Everything travels with them, so no disk is shared."""

import logging
import pickle
import sys
import time
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any, cast

from grader.course.executors.task import Done, Task, failure, next_if_room, run_task
from grader.course.results import Setup
from grader.model.errors import GradeError
from grader.model.package import code_digest
from grader.sandbox.canary import require_confinement

_CONNECT_TIMEOUT = 10
WORKER_TIMEOUT = 60
FETCH_TIMEOUT = 20


def _versions() -> dict[str, str]:
    """Another NumPy may give other numbers, and another Dask may misread what it is sent."""
    import distributed
    import numpy

    return {
        "gradient-grader": code_digest()[:12],
        "Dask": cast(Any, distributed).__version__,
        "NumPy": numpy.__version__,
    }


def _check_worker(versions: dict[str, str], confine: bool) -> None:
    for name, own in _versions().items():
        if own != versions[name]:
            raise GradeError(f"It has another version of {name}: {own}, not {versions[name]}.")
    if confine:
        require_confinement()


def _perform(versions: dict[str, str], confine: bool, setup: bytes, task: bytes) -> Done:
    # Checked for each task, because workers may join at any time.
    _check_worker(versions, confine)
    return run_task(pickle.loads(setup), pickle.loads(task))


def connect(address: str, confine: bool, resources: ExitStack) -> Any:
    """A client for the scheduler at `address`, after checking that its workers can grade."""
    try:
        import distributed
    except ImportError:
        raise GradeError(
            "--scheduler needs Dask: install the `dask` extra of gradient-grader."
        ) from None
    for chatty in ("distributed", "distributed.client"):
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
    dask: Any = distributed
    try:
        client = resources.enter_context(dask.Client(address, timeout=_CONNECT_TIMEOUT))
    except (OSError, ValueError, RuntimeError) as error:
        raise GradeError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    workers = client.run(_check_worker, _versions(), confine, on_error="return")
    for worker, fault in workers.items():
        if fault is not None:
            raise _unfit(f"The Dask worker {worker}", fault)
    if not workers:
        print(f"Waiting for workers to join {address}.", file=sys.stderr)
    return client


def _unfit(worker: str, error: BaseException) -> GradeError:
    if isinstance(error, GradeError):
        return GradeError(f"{worker} cannot grade. {error}")
    advice = "Install the same gradient-grader, Dask and NumPy everywhere in the cluster."
    return GradeError(f"{worker} cannot grade ({type(error).__name__}: {error}). {advice}")


def run_on_cluster(
    client: Any, setup: Setup, tasks: Iterator[Task], jobs: int | None
) -> Generator[tuple[Task, Done], None, None]:
    """Run the tasks on the cluster, and yield each with its outcome as it finishes."""
    import distributed

    dask: Any = distributed
    versions, running, workforce = _versions(), dict[Any, Task](), _Workforce(client)
    try:
        # Unlike scattered data, a task's result is made again if its worker dies.
        shared = client.submit(bytes, pickle.dumps(setup), pure=False)
        while True:
            threads = workforce.threads()
            while task := next_if_room(tasks, running.values(), jobs or 2 * threads + 2):
                arguments = versions, setup.confine, shared, pickle.dumps(task)
                running[client.submit(_perform, *arguments, pure=False)] = task
            if not running:
                return
            with suppress(dask.TimeoutError):
                dask.wait(list(running), timeout=1, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                try:
                    done = future.result(timeout=FETCH_TIMEOUT)
                except dask.TimeoutError:
                    break  # The result died with its worker, and there may be none to redo it.
                except dask.KilledWorker:
                    done = failure(setup, running[future], "Each Dask worker that took it died.")
                except (GradeError, ImportError) as error:
                    raise _unfit("A Dask worker", error) from None
                yield running.pop(future), done
    except (CancelledError, OSError, dask.client.ClosedClientError):
        raise GradeError("The Dask cluster went away. The same command carries on.") from None
    except RuntimeError as error:
        raise _unfit("A Dask worker", error) from None


class _Workforce:
    """Counts the cluster's threads, and speaks up when its last worker has gone."""

    def __init__(self, client: Any) -> None:
        self._client, self._threads = client, 0
        self._lost_at: float | None = None

    def threads(self) -> int:
        before, self._threads = self._threads, sum(self._client.nthreads().values())
        if self._threads:
            self._lost_at = None
        elif before:
            self._lost_at = time.monotonic()
            print(f"No Dask worker is left. Waiting {WORKER_TIMEOUT} s for one.", file=sys.stderr)
        elif self._lost_at and time.monotonic() - self._lost_at > WORKER_TIMEOUT:
            raise GradeError("No Dask worker is left. Start some, and the same command carries on.")
        return self._threads
