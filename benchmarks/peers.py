"""The peers' own environment, since torchvision does not import beside our torch build; and a stopwatch."""

import site
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import simpy

HERE = Path(__file__).parent
PYTHON = HERE / ".venv-peers" / "bin" / "python"
TORCH = {"torch": "torch==2.14.1", "torchvision": "torchvision==0.29.1", "onnx": "onnx"}
VISION = {**TORCH, "segmentation_models_pytorch": "segmentation-models-pytorch"}


def install(python, packages):
    """Makes that environment if need be. `packages` has what to install for each module."""
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    # Not imported: Ultralytics reaches for the network on import, unless it is told not to.
    probe = f"import importlib.util as u; assert all(map(u.find_spec, {list(packages)}))"
    if subprocess.run([python, "-c", probe], capture_output=True).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages.values()], check=True)


def environment():
    """Its Python, made ready. For whatever it has not got itself, it sees this environment's packages."""
    install(PYTHON, VISION)
    ours = (f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
    Path(sysconfig.get_path("purelib", vars={"base": PYTHON.parents[1]}), "ours.pth").write_text(
        "".join(ours)
    )
    return PYTHON


def export_peer(name, classes, size, folder):
    """A network of vision_peer.py, untrained, which does not change its time. Returns its description."""
    path = Path(folder, f"{name}.onnx")
    words = [name, path, str(len(classes)), *map(str, size)]
    subprocess.run([environment(), "-W", "ignore", HERE / "vision_peer.py", *words], check=True)
    path.with_suffix(".yaml").write_text(f"classes: [{', '.join(classes)}]\nmean: 0\nstd: 1\n")
    return path.with_suffix(".yaml")


def bare_simpy(seconds):
    """Four 10 Hz processes that do nothing: the floor for a simulation."""

    def tick():
        while True:
            yield env.timeout(0.1)

    env = simpy.Environment()
    for _ in range(4):
        env.process(tick())
    env.run(until=seconds)


def median_ms(work, inputs):
    work(inputs[0])
    times = []
    for each in inputs:
        began = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times))
