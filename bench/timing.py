"""Times whole commands."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import corpus

Command = tuple[str | Path, ...]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s | {self.mebibytes:.0f} MiB"


def run_once(command: Command) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command[:12]))}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
                  usage.ru_maxrss / 1024)


@cache
def measure(command: Command, runs: int = 3) -> Timing:
    """The median times, and the peak memory."""
    timings = [run_once(command) for _ in range(runs)]
    return Timing(statistics.median(timing.seconds for timing in timings),
                  statistics.median(timing.cpu_seconds for timing in timings),
                  max(timing.mebibytes for timing in timings))


def debug_options(*binaries: corpus.Binary) -> Command:
    return tuple(f"--debug-file={binary.debug_file}" for binary in binaries if binary.debug_file)
