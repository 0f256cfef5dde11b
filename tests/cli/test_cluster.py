import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harvest_hil.harness import cluster
from harvest_models.runtime.tasks import IMPURITY

CONTROLLERS = """
import os, signal
import cluster_gains

class Mine:
    def __init__(self, home):
        assert not __file__.startswith(home) or os.environ.get("PYTEST_CURRENT_TEST")
        assert os.path.dirname(cluster_gains.__file__) == os.path.dirname(__file__)
    def step(self, obs):
        return obs.toward(fan_rpm=cluster_gains.FAN_RPM)

class Dies:
    def step(self, obs):
        os._exit(9)

class LosesItsWorker:
    def __init__(self, flag):
        if not os.path.exists(flag + ".done"):
            open(flag + ".done", "w").close()
            os.kill(os.getppid(), signal.SIGKILL)
            os._exit(9)
    def step(self, obs):
        return obs.settings
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A scheduler and two workers on loopback, started as a user would start them."""
    folder = tmp_path_factory.mktemp("dask")
    dask = Path(sys.executable).with_name("dask")
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    quiet = {"cwd": folder, "env": {"HOME": str(folder)}, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen([dask, *command, *common], **quiet) for command in commands]
    try:
        from distributed import Client

        with Client(scheduler_file=str(folder / "s.json"), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            found = client.scheduler.address
        yield found
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_files_reach_the_workers_results_are_the_same_and_failures_cost_one_run(
    cli, write, tmp_path, address
):
    write("s/mine.py", CONTROLLERS)
    write("s/cluster_gains.py", "FAN_RPM = 1234")
    shutil.copy(IMPURITY.model, "s/mine.onnx")
    mine = f"{{name: 'mine.py:Mine', params: {{home: '{tmp_path}'}}}}"
    write("s/a.yaml", f"duration_s: 12\nmodel: mine.onnx\ncontroller: {mine}")
    assert cli("run", "s/a.yaml", "--out", "here").exit_code == 0

    write("s/b.yaml", "duration_s: 2\ncontroller: mine.py:Dies")
    write(
        "s/c.yaml",
        f"duration_s: 2\ncontroller: {{name: 'mine.py:LosesItsWorker', params: {{flag: '{tmp_path}/f'}}}}",
    )
    assert cli("run", "s", "--cluster", address, "--out", "there").exit_code == 3
    runs = json.loads(Path("there/results.json").read_text())["runs"]
    assert [run["verdict"] for run in runs] == ["pass", "error", "pass"]
    assert (tmp_path / "f.done").exists()
    assert Path("there/traces/a-0.csv").read_bytes() == Path("here/traces/a-0.csv").read_bytes()


def test_a_missing_scheduler_is_one_line(cli, write, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        result = cli(
            "run", write("a.yaml", "seed: 1"), "--cluster", f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        )
    assert result.exit_code == 3
    assert result.stderr.startswith("Error: no Dask scheduler answers")
