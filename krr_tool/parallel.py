"""The one map that spreads work over threads, or over a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import joblib
import psutil
from threadpoolctl import threadpool_limits

from krr_tool.errors import ResourceError

Outcome = TypeVar("Outcome")
# Wraps a stage's results, given their number and the stage's name, to show how far it has come.
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
_CONNECT_SECONDS = 5


def no_progress(results: Iterable[Any], total: int, stage: str) -> Iterable[Any]:
    return results


def usable_memory() -> int:
    """Bytes that large matrices may take, leaving a margin for everything else."""
    free = [psutil.virtual_memory().available]
    process = psutil.Process()
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(limit - process.memory_info().vms)
    with suppress(OSError, ValueError):  # a container's limit, where there is one
        free.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    return int(0.8 * min(free))


@dataclass(frozen=True)
class Workers:
    """Without `jobs`, tasks run in turn on the caller's thread, as they must inside another task."""

    jobs: int | None = None
    progress: Progress = no_progress
    on_cluster: bool = False

    def map(
        self, stage: str, tasks: Sequence[Callable[[], Outcome]], bytes_each: int = 0
    ) -> Iterator[Outcome]:
        """The tasks' results, in order."""
        if self.jobs is None:
            yield from (task() for task in tasks)
            return
        at_once = max(min(self.jobs, len(tasks), usable_memory() // max(bytes_each, 1)), 1)
        remote = self.on_cluster and len(tasks) > 1
        parallel = joblib.Parallel(
            n_jobs=-1 if remote else at_once,
            backend="dask" if remote else "threading",
            return_as="generator",
            batch_size=1,
        )
        # One BLAS thread for each of many tasks beats many threads for one task at a time.
        with threadpool_limits(self.jobs // at_once, "blas"):
            # A task carries its data: what joblib scatters as arguments is lost with a worker.
            yield from self.progress(parallel(joblib.delayed(task)() for task in tasks), len(tasks), stage)


@contextmanager
def start_workers(jobs: int | None, scheduler: str | None, progress: Progress) -> Iterator[Workers]:
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_connect(scheduler))
        stack.enter_context(threadpool_limits(1, "blas"))
        yield Workers(jobs or joblib.cpu_count(), progress, on_cluster=bool(scheduler))


@contextmanager
def _connect(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise ResourceError("--scheduler needs Dask: install krr-tool with its dask extra.") from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise ResourceError(
                f"No Dask scheduler with a worker answers at {address} ({error}). "
                "Check the address, or leave out --scheduler to run here."
            ) from error
        yield
