"""What bench.py times, the inputs that it makes first, and the targets.

A large input is ten times the usual one. No input here was used in tuning or training.
Commands run in a scratch folder, and `part` is bench_parts.py.
"""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Floor(NamedTuple):
    text: str
    command: str


@dataclass(frozen=True)
class Row:
    name: str
    input: str
    command: str
    floor: Floor
    needs: tuple[str, ...] = ()
    repeats: int = 1
    """The median counts."""
    cold: bool = False
    slow: bool = False

    def started_cold(self):
        return replace(self, name=self.name.replace("/small", "/cold"), cold=True)


class Target(NamedTuple):
    text: str
    rows: tuple[str, ...]
    figure: Callable[..., float]
    most: float | None = None
    least: float | None = None


def path(name):
    return shlex.quote(str(HERE / name))


def importing(*modules):
    return Floor(f"Importing {', '.join(modules)}", f"python -c 'import {', '.join(modules)}'")


def simpy(seconds):
    return Floor("Bare SimPy for as long, on one core", f"part simpy {seconds}")


def network(frames):
    return Floor("The network alone on as many frames, on one core", f"part network {frames}")


def decoding(folder):
    return Floor("Decoding them, on one core", f"part decode {folder}")


def encoding(task, count):
    return Floor("Encoding as many, on one core", f"part encode {task}/images {count}")


def waiting(seconds):
    return Floor("Its length", f"part took {seconds}")


LIBRARIES = importing("numba", "pydantic", "matplotlib.figure")
FITTING = importing("scipy.optimize", "matplotlib.figure")
DRIVERS = importing("cv2", "onnxruntime", "can", "cantools")
HARVEST, SURVEY, WEEDING = (path(f"bench_inputs/{kind}.yaml") for kind in ("harvest", "residue", "weeding"))
RENDERED = {"impurity": "grain", "residue": "residue", "weeds": "weeds"}
STUBS = "--bench starter/benches/stubs.yaml"
SERVO_TEST = "harvest-hil run starter/calibration/servo-test.yaml --camera perfect --record"


def harvest(command, seconds, options="", out="out"):
    return f"harvest-hil {command} {HARVEST} --set duration_s={seconds} {options} --out {out}"


# Each is the inputs that it needs, then the commands that make it. Making one also warms the caches.
INPUTS = {
    "harvest": ((), harvest("run", 5, "--bench wire")),
    "survey": ((), f"harvest-hil run {SURVEY} --out out"),
    "weeding": ((), f"harvest-hil run {WEEDING} --set field.length_m=2 --out out"),
    "starter": (("harvest",), "harvest-hil init starter"),
    "trials": (("starter",), "part trials starter/calibration/trials.csv 10 trials-270.csv"),
    **{f"weighed-{n}": ((), f"part weighed {n} weighed-{n}.csv") for n in (10, 200)},
    **{
        f"moves-{s}": (("starter",), f"{SERVO_TEST} --set duration_s={s} --out moves-{s}")
        for s in (180, 1800)
    },
    **{
        f"recording-{s}": (("harvest",), harvest("run", s, "--camera surrogate --record", f"recording-{s}"))
        for s in (60, 6000)
    },
    **{f"trial-{s}": (("harvest",), f"part trial {HARVEST} {s} trial-{s}") for s in (60, 6000)},
    **{
        task: ((), f"harvest-hil render {kind} --count 10 --seed 770001 --out {task}")
        for task, kind in RENDERED.items()
    },
    **{
        f"{task}-{n}": ((task,), f"part repeat {task} {n} {task}-{n}")
        for task in RENDERED
        for n in (10, 100, 200, 1000)
    },
}


def sized(name, sizes, row, slow=(), repeats=1):
    """`row` gives a size's input, command, floor and needs. `slow` names the sizes that are."""
    return [Row(f"{name}/{size}", *row(amount), repeats, slow=size in slow) for size, amount in sizes.items()]


def run_rows():
    warm = ("harvest",)

    def scenario(options):
        return lambda s: (f"{s:,} s", harvest("run", s, options), LIBRARIES if s <= 60 else simpy(s), warm)

    def api(camera, floor):
        return lambda s: (f"{s:,} s, in a warm process", f"part api {HARVEST} {camera} {s}", floor(s), warm)

    def survey(side_m):
        command = f"harvest-hil run {SURVEY} --set 'field.size_m=[{side_m}, {side_m}]' --out out"
        return f"{side_m} x {side_m} m", command, LIBRARIES, ("survey",)

    def weeding(length_m):
        command = f"harvest-hil run {WEEDING} --set field.length_m={length_m} --out out"
        return f"{length_m} m of row", command, LIBRARIES, ("weeding",)

    suite = ("The eight examples", f"harvest-hil run {path('../scenarios/harvest')} --out out", network(1090))
    script = f"import harvest_hil; harvest_hil.run({str(HERE / 'bench_inputs/harvest.yaml')!r})"
    usual = {"small": 60, "large": 6000}
    small, large = sized("run/surrogate", usual, scenario("--camera surrogate"))
    return [
        Row("make-run/cold", *suite, cold=True),
        Row("make-run/warm", *suite, warm, slow=True),
        replace(small, repeats=3),
        large,
        *sized("run/pixels", usual, scenario(""), slow=["large"]),
        *sized("run/wire", usual, scenario("--bench wire"), slow=["large"]),
        *sized("run/residue", {"small": 20, "large": 174}, survey, slow=["small", "large"]),
        *sized("run/weeding", {"small": 5, "large": 250}, weeding, slow=["large"]),
        Row("api/script/cold", "60 s with pixels", f"python -c {shlex.quote(script)}", LIBRARIES, cold=True),
        Row("api/script/small", "60 s with pixels", f"python -c {shlex.quote(script)}", LIBRARIES, warm),
        *sized("api/surrogate", {"usual": 600, "large": 6000}, api("surrogate", simpy), repeats=3),
        *sized(
            "api/pixels", {"usual": 600, "large": 6000}, api("pixels", lambda s: network(s // 3)), ["large"]
        ),
    ]


def search_rows():
    warm = ("harvest",)

    def compare(seeds):
        command = harvest("compare", 60, f"--camera surrogate --seeds {seeds}")
        return f"4 controllers x {seeds} seeds x 60 s", command, simpy(240 * seeds), warm

    def search(command):
        return lambda n: (f"{n:,} runs of 20 s", harvest(command, 20, f"--budget {n}"), simpy(20 * n), warm)

    def workers(jobs):
        command = f"part sweep 100 {jobs} 900"
        return (
            "A sweep of 100 runs of 900 s",
            command,
            Floor("A bare loop, shared alike", f"part spin {jobs}"),
            warm,
        )

    return [
        *sized("compare", {"small": 2, "large": 50}, compare),
        *sized("sweep", {"small": 16, "large": 1280}, search("sweep")),
        *sized("falsify", {"small": 16, "large": 2000}, search("falsify"), slow=["large"]),
        *sized("workers", {"1": 1, "2": 2}, workers),
    ]


def hardware_rows():
    def replay(s):
        file = f"recording-{s}/recordings/bench-770001.mcap"
        floor = Floor("Reading the recording", f"part mcap {file}")
        return f"{s:,} s, surrogate", f"harvest-hil replay {file} --out out", floor, (f"recording-{s}",)

    def judge(s):
        command = f"harvest-hil judge trial-{s} --samples trial-{s}.csv --out out"
        return (
            f"{s:,} s, {s // 20} samples",
            command,
            importing("pydantic", "matplotlib.figure"),
            (f"trial-{s}",),
        )

    def plant(trials):
        file = "starter/calibration/trials.csv" if trials == 27 else f"trials-{trials}.csv"
        return f"{trials} trials", f"harvest-hil calibrate plant {file} --out out", FITTING, ("trials",)

    def weight(n):
        return (
            f"{n} samples",
            f"harvest-hil calibrate weight weighed-{n}.csv --out out",
            FITTING,
            (f"weighed-{n}",),
        )

    def servos(s):
        command = f"harvest-hil calibrate servos moves-{s}/recordings/servo-test-0.mcap --out out"
        return f"{s:,} s", command, FITTING, (f"moves-{s}",)

    def serve(s):
        return f"{s} s on stubs", f"part serve {HARVEST} {s}", waiting(s), ("harvest",)

    return [
        *sized("replay", {"small": 60, "large": 6000}, replay),
        *sized("judge", {"small": 60, "large": 6000}, judge),
        *sized("calibrate/plant", {"small": 27, "large": 270}, plant, slow=["large"]),
        *sized("calibrate/weight", {"small": 10, "large": 200}, weight),
        *sized("calibrate/servos", {"small": 180, "large": 1800}, servos, slow=["large"]),
        # These keep to the wall clock, so ten times a usual run would take 100 minutes.
        *sized("serve+device", {"small": 2, "long": 60}, serve, slow=["long"]),
        Row("doctor/small", "The stubs' bench", f"harvest-hil doctor {STUBS}", DRIVERS, ("starter",)),
    ]


def photo_rows(task):
    """Only wheat has its large rows among the usual ones."""
    slow = [] if task == "impurity" else ["usual", "large"]

    def render(count):
        command = f"harvest-hil render {RENDERED[task]} --count {count} --seed 770002 --out out"
        return f"{count} images", command, encoding(task, count), (task,)

    def reading(command):
        return lambda n: (
            f"{n:,} photos",
            command.format(f"{task}-{n}"),
            decoding(f"{task}-{n}/images"),
            (f"{task}-{n}",),
        )

    def train(n):
        command = f"harvest-hil train {task} --data {task}-{n} --minutes 0.05 --out out/model.onnx"
        return f"{n:,} photos, for 3 s", command, importing("torch"), (f"{task}-{n}",)

    measure = reading(f"harvest-hil measure {task} {{}}/images --json")
    return [
        *sized(f"render/{RENDERED[task]}", {"small": 2, "large": 100}, render, slow),
        *sized(f"measure/{task}", {"small": 10, "usual": 100, "large": 1000}, measure, slow),
        *sized(f"score/{task}", {"small": 10, "large": 200}, reading(f"harvest-hil score {task} {{}}"), slow),
        *sized(f"train/{task}", {"small": 10, "large": 200}, train, ["large", *(slow and ["small"])]),
    ]


ROWS = [
    Row("help/small", "The slowest of every command's", "part slowest_help", importing("click")),
    Row("init/small", "The examples", "harvest-hil init out", importing("click"), repeats=3),
    Row("schema/small", "Every kind's keys", "harvest-hil schema", importing("numpy", "pydantic")),
    *run_rows(),
    *search_rows(),
    *hardware_rows(),
    *(row for task in RENDERED for row in photo_rows(task)),
]

MEASURED = ("measure/impurity/usual", "measure/impurity/large")
TARGETS = [
    Target("Every `--help`, s", ("help/small",), lambda t: t.wall_s, most=0.3),
    Target(
        "A warm 60 s surrogate scenario from the shell, s",
        ("run/surrogate/small",),
        lambda t: t.wall_s,
        most=2,
    ),
    Target("`make run` after installing, s", ("make-run/cold",), lambda t: t.wall_s, most=180),
    Target(
        "Cores that `measure` keeps busy on 1,000 photos",
        MEASURED[1:],
        lambda t: t.cpu_s / t.wall_s,
        least=1.7,
    ),
    Target(
        "Its memory on 1,000 photos over that on 100", MEASURED, lambda a, b: b.peak_mb / a.peak_mb, most=1.1
    ),
    *(
        Target(
            f"Time for 6,000 s over ten times that for 600 s, `{camera}`",
            (f"api/{camera}/usual", f"api/{camera}/large"),
            lambda usual, large: large.cpu_s / (10 * usual.cpu_s),
            most=1.2,
        )
        for camera in ("surrogate", "pixels")
    ),
    Target("Times real time with pixels", ("api/pixels/usual",), lambda t: 600 / t.wall_s, least=100),
    Target(
        "Times real time with the surrogate", ("api/surrogate/large",), lambda t: 6000 / t.wall_s, least=2000
    ),
    Target("Two workers over one", ("workers/1", "workers/2"), lambda a, b: a.wall_s / b.wall_s, least=1.8),
]
