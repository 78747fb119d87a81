"""The wall time and peak memory of a command."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_ROOT = Path(__file__).resolve().parent.parent
_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Measurement:
    seconds: float
    mebibytes: float  # resident, summed over the process and its children
    last_line: str  # of stdout


def measure(module: str, *arguments: object) -> Measurement:
    """Run `python -m module arguments` in a process of its own."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    # An installed package has its bytecode, so neither side should have to compile on every start.
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    settings["PYTHONIOENCODING"] = "utf-8"
    pipe, start = subprocess.PIPE, time.perf_counter()
    with (
        subprocess.Popen(command, stdout=pipe, stderr=pipe, cwd=_ROOT, env=settings) as process,
        ThreadPoolExecutor(1) as watcher,
    ):
        peak = watcher.submit(_peak_bytes, process)
        printed, complaint = process.communicate()
        seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{module} ended with status {process.returncode}:\n{complaint.decode(errors='replace')}")
    return Measurement(seconds, peak.result() / 2**20, printed.decode().splitlines()[-1])


def _peak_bytes(process: subprocess.Popen[bytes]) -> int:
    peak = 0
    while process.returncode is None:
        with suppress(psutil.Error):  # one of them has just ended
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(_SAMPLE_SECONDS)
    return peak
