"""The parts of bench.py that need a process of their own: the Python API, floors, and makers of inputs.

python benchmarks/bench_parts.py PART [ARGUMENT...]

Each imports only what it needs, so that its peak memory is its own.
"""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from stopwatch import CLI, timed

DISTINCT = 200


def took(wall_s, cpu_s=0):
    print("took", wall_s, cpu_s)


@contextmanager
def timing():
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    yield
    took(time.perf_counter() - wall_s, time.process_time() - cpu_s)


def slowest_help():
    import click

    from harvest_hil.cli.main import main

    def commands(command, words):
        yield words
        if isinstance(command, click.Group):
            for name in command.list_commands(None):
                yield from commands(command.get_command(None, name), [*words, name])

    took(*max(timed([*CLI, *words, "--help"]) for words in commands(main, []))[:2])


def api(file, camera, seconds):
    import harvest_hil

    def run(duration_s):
        scenario = harvest_hil.Scenario.load(file).with_values({"duration_s": duration_s})
        if (outcome := harvest_hil.run(scenario, camera=camera)).verdict == "error":
            raise RuntimeError(outcome)

    run(10)
    with timing():
        run(seconds)


def sweep(runs, jobs, seconds):
    import search_scale

    search_scale.sweep(runs, jobs, seconds)


def serve(file, seconds):
    env = {**os.environ, "HARVEST_HIL_KEY": secrets.token_hex(12)}
    words = ["serve", file, "--set", f"duration_s={seconds}", "--listen", "127.0.0.1:0", "--out", "out"]
    with subprocess.Popen([*CLI, *words], env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[1] for line in server.stderr if (found := re.search(r"--connect (\S+)", line))
            )
            timed([*CLI, "device", "--connect", address], env=env)
            said = server.communicate()[1]
        finally:
            server.terminate()
    if server.returncode > 1:
        raise RuntimeError(said)


def simpy(seconds):
    from peers import bare_simpy

    bare_simpy(1)
    with timing():
        bare_simpy(seconds)


def network(frames):
    """Timed on at most 100 frames, and scaled."""
    from peers import median_ms

    from harvest_models.runtime.segmenter import Segmenter
    from harvest_sim.imaging.exposure import Exposure, Mix
    from harvest_sim.imaging.grain import render

    image = render(Exposure(Mix.typical(1.43))).image
    took(frames * median_ms(Segmenter().class_px, [image] * min(frames, 100)) / 1000)


def spin(processes):
    """What this machine gains from more processes when they share nothing."""
    code = f"for _ in range({40_000_000 // processes}): pass"
    with timing():
        for each in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(processes)]:
            each.wait()


def decode(folder):
    """Timed on at most 100 photos, and scaled."""
    import cv2
    from peers import median_ms

    files = sorted(Path(folder).iterdir())
    took(len(files) * median_ms(cv2.imread, files[:100]) / 1000)


def encode(folder, count):
    import cv2

    images = [cv2.imread(file) for file in sorted(Path(folder).iterdir())]
    with timing():
        for image in islice(cycle(images), count):
            cv2.imencode(".png", image)


def mcap(file):
    from mcap.reader import make_reader

    with timing(), Path(file).open("rb") as stream:
        sum(1 for _ in make_reader(stream).iter_messages())


def repeat(source, count, target):
    """A larger set from a rendered one. The first copies differ in tone, so none is seen twice."""
    import cv2

    source, target = Path(source), Path(target)
    photos = [(file.stem, cv2.imread(file)) for file in sorted(source.glob("images/*"))]
    labels = [folder for folder in ("masks", "labels") if (source / folder).is_dir()]
    for folder in ("images", *labels):
        (target / folder).mkdir(parents=True)
    shutil.copy(source / "classes.txt", target)
    for number, (stem, image) in enumerate(islice(cycle(photos), count)):
        name, images = f"{number:05d}", target / "images"
        if number < DISTINCT:
            cv2.imwrite(
                images / f"{name}.jpg", cv2.convertScaleAbs(image, alpha=1 - number / (10 * DISTINCT))
            )
        else:
            shutil.copy(images / f"{number % DISTINCT:05d}.jpg", images / f"{name}.jpg")
        for file in (file for folder in labels for file in source.glob(f"{folder}/{stem}.*")):
            shutil.copy(file, target / file.parent.name / f"{name}{file.suffix}")


def trials(source, times, target):
    """The same trials, weighed again with noise."""
    from random import Random

    heading, *rows = (line for line in Path(source).read_text().splitlines() if not line.startswith("#"))
    noise, lines = Random(770001).lognormvariate, [heading]
    for row in rows * times:
        settings, *weighed = row.rsplit(",", 2)
        lines.append(",".join([settings, *(f"{float(each) * noise(0, 0.05):.3f}" for each in weighed)]))
    Path(target).write_text("\n".join(lines))


def weighed(count, target):
    from random import Random

    rng, lines = Random(770001), ["impurity_pct,grain_px,impurity_px"]
    for _ in range(count):
        pct = rng.uniform(0.5, 4)
        lines.append(f"{pct:.2f},1000000,{1e6 * pct / (100 - pct) / 0.09 * rng.lognormvariate(0, 0.1):.0f}")
    Path(target).write_text("\n".join(lines))


def trial(file, seconds, target):
    """Results with no truth, as real devices leave them, and a weighed sample every 20 s."""
    from unittest.mock import patch

    from harvest_hil.cli.main import main
    from harvest_hil.harness.benches.lockstep import SimBench

    samples = (f"{t_s},1.4,0.7" for t_s in range(10, seconds, 20))
    Path(f"{target}.csv").write_text("\n".join(["t_s,impurity_pct,loss_pct", *samples]))
    options = f"--set duration_s={seconds} --camera perfect --controller fixed --jobs 0 --out {target}"
    with patch.object(SimBench, "simulates", return_value=False):
        main(["run", file, *options.split()])


if __name__ == "__main__":
    part, *words = sys.argv[1:]
    globals()[part](*(int(w) if w.isdigit() else w for w in words))
