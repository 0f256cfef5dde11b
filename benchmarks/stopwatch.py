"""Times a command with all the processes that it starts.

It imports nothing large, because Linux counts a parent's memory at the fork in its child's peak.
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

CLI = [sys.executable, "-m", "harvest_hil"]


class Taken(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest process."""
    output: str = ""


class Failed(Exception):
    pass


def timed(command, cwd=None, env=None, codes=(0,)) -> Taken:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began_s = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began_s
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        # Python's own code for a crash is 1, as is ours for a requirement that failed.
        if "Traceback (most recent" in (text := errors.read()) or process.returncode not in codes:
            raise Failed(f"{' '.join(map(str, command))} gave status {process.returncode}:\n{text[-2000:]}")
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Taken(wall_s, usage.ru_utime + usage.ru_stime, peak_mb, output.read())
