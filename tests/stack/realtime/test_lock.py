import subprocess
import sys

import pytest

from harvest_hil.errors import RunError
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.realtime import lock

BENCH = "links: {bus: {protocol: modbus, port: %s}}\ndevices: {}"
HOLDER = """
import sys
from harvest_hil.stack.drivers.bench import Bench
from harvest_hil.stack.realtime import lock
lock.FOLDERS = [sys.argv[2]]
with lock.hold(Bench.load(sys.argv[1]), sys.argv[1]):
    print("held", flush=True)
    input()
"""


def test_a_bench_has_one_holder_under_any_name_until_that_dies(write, tmp_path, monkeypatch):
    def take(file):
        with lock.hold(Bench.load(file), file):
            pass

    monkeypatch.setattr(lock, "FOLDERS", [tmp_path])
    (tmp_path / "by-id").symlink_to(tmp_path / "tty")
    held, copy = write("a.yaml", BENCH % (tmp_path / "tty")), write("b.yaml", BENCH % (tmp_path / "by-id"))
    command = [sys.executable, "-c", HOLDER, held, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        for file, what in ((held, "a.yaml"), (copy, "link bus")):
            with pytest.raises(RunError, match=f"{what} is held by another run"):
                take(file)
        take(write("other.yaml", BENCH % (tmp_path / "tty2")))
        holder.kill()
    take(held)
    take(copy)
