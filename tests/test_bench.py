import re
import subprocess
import sys
from pathlib import Path

from harvest_hil.cli.main import COMMANDS

BENCH = [sys.executable, Path(__file__).parents[1] / "benchmarks" / "bench.py"]


def listed(*words):
    lines = subprocess.run([*BENCH, "--list", *words], capture_output=True, text=True, check=True).stdout
    return [line.split()[0] for line in lines.splitlines()]


def test_every_command_is_among_the_usual_rows():
    assert set(COMMANDS) <= {word for name in listed() for word in re.split(r"[/+]", name)}


def test_rows_are_chosen_by_name_and_slow_ones_only_when_asked_for():
    assert listed("run/pixels") == ["run/pixels/small"]
    assert listed("run/pixels/large") == ["run/pixels/large"]
    assert listed("run/pixels", "--slow", "--cold") == [f"run/pixels/{s}" for s in ("cold", "small", "large")]
    assert subprocess.run([*BENCH, "nothing"], capture_output=True).returncode == 2
