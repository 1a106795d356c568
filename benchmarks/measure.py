"""Time and peak memory of one call, in a process of its own (Linux)."""

import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits


class Measurement(NamedTuple):
    seconds: float
    megabytes: float  # the peak above the process before the call
    result: float  # a figure that both sides must agree on


def best_time(call, budget=1.5, most=15):
    """The fastest of several runs."""
    times = []
    while len(times) < 2 or (sum(times) < budget and len(times) < most):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def megabytes(field):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure_python(prepare, data):
    """``prepare(data)`` gives the call to time, and what sums up its result."""
    return in_new_process(_measure, prepare, data)


def _measure(prepare, data):
    if isinstance(data, np.ndarray):  # load compiled code before the baseline
        prepare(data[:500, :3_000])[0]()
    call, summarise = prepare(data)
    with threadpool_limits(1):
        Path("/proc/self/clear_refs").write_text("5")
        before = megabytes("VmRSS")
        result = call()
        peak = megabytes("VmHWM") - before
        return Measurement(best_time(call), peak, float(summarise(result)))


def has_r_package(name):
    try:
        command = ["Rscript", "-e", f"library({name})"]
        return subprocess.run(command, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def measure_r(task, data):
    """Run a task of ``peers.R`` on one sequence."""
    with tempfile.NamedTemporaryFile() as file:
        data.astype(np.uint8).tofile(file.name)
        command = ["Rscript", Path(__file__).with_name("peers.R"), task, file.name]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return Measurement(*map(float, output.stdout.split()[-3:]))
