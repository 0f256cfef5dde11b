"""Runs each page's commands in order, as a reader would, but on small budgets. `.ci/manual` starts this."""

import itertools
import re
import shlex
import shutil
import subprocess

import cv2
import pytest

from manual import PAGES, ROOT, examples

PROGRAMS = ("harvest-hil", "pytest", "cc", "echo")
# These need devices, another computer, a download, a GPU or someone at a browser.
NOT_HERE = re.compile(
    r"harvest-hil (serve|device|doctor|judge)|--(cluster|provider|live)|imagenet|~/"
    r"|--bench(?![ =](sim|wire|loopback)( |$))"
)
# Their commands are the methods of measured figures, and need the data sets.
METHODS = ("benchmarks", "papers")
SMALL = {"--seeds": 2, "--budget": 6, "--minutes": 0.05, "--count": 2}
SMALL_BY_DEFAULT = {"compare": "--seeds 2", "sweep": "--budget 3", "falsify": "--budget 2 --shrink 1"}
# A folder's stand-in, and what shortens a run. `.ci/installed` runs every shipped scenario in full.
SUITES = {
    "harvest": ("paper-field", ["duration_s=15"]),
    "faults": ("jammed-gate", []),
    "residue": ("tree-shadow", ["field.size_m=[12, 8]", "camera.size_px=[320, 256]", "camera.fov_deg=9"]),
    "weeding": ("paper-field", ["field.length_m=2"]),
}
WEIGHTS = ROOT / "models/harvest_models/runtime/weights"


def rendered(kind, count, *more_classes):
    def make(path):
        shell(f"harvest-hil render {kind} --count {count} --out {shlex.quote(path.name)}", path.parent, [0])
        with (path / "classes.txt").open("a") as file:
            file.writelines(f"{name}\n" for name in more_classes)
        (path / "data.yaml").unlink(missing_ok=True)

    return make


def stubble(path):
    rendered("residue", 2, "stubble")(path.with_name("test"))
    path.mkdir()
    path.with_name("test").rename(path / "test")


def fields(path):
    rendered("residue", 2)(path)
    rows = zip(sorted(path.glob("images/*")), ("north", "river"), strict=True)
    (path / "groups.csv").write_text("image,group\n" + "".join(f"{a.name},{b}\n" for a, b in rows))


def clip(path):
    frame = cv2.imread(str(ROOT / "docs/images/grain-frame.jpg"))
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 5, frame.shape[1::-1])
    video.write(frame)
    video.release()


# What the reader is taken to have, made when a command first names it.
STAND_INS = {
    "photos/": rendered("grain", 10),
    "export/": rendered("grain", 4, "chaff", "unsure"),
    "flight/": rendered("residue", 2),
    "labelled/": rendered("weeds --format yolo", 4, "pigweed"),
    "stubble/": stubble,
    "fields/": fields,
    "clip.mp4": clip,
    "ours.onnx": lambda path: shutil.copy(WEIGHTS / "impurity.onnx", path),
    "ours.yaml": lambda path: path.write_text("header_m: 2\n"),
    "unet.onnx": lambda path: shutil.copy(ROOT / "tests/models/smp/unet.onnx", path),
}


def shell(line, folder, exit_codes):
    done = subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True, text=True, timeout=900)
    told = f"{line}\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    assert done.returncode in exit_codes, told
    assert "Traceback" not in done.stderr, told  # Python's own exit code is 1 too.


def smaller(line, words):
    """Of an option that is given twice, the last counts."""
    if words[0] != "harvest-hil" or ">" in words:
        return line
    more = [SMALL_BY_DEFAULT.get(words[1], ""), *(f"{key} {SMALL[key]}" for key in SMALL if key in words)]
    if found := re.fullmatch(r"(demo/)?scenarios(?:/(\w+)(/.+)?)?", " ".join(words[2:3])):
        suite = found[2] or "harvest"
        one, changes = SUITES[suite]
        words = [*words[:2], f"{found[1] or ''}scenarios/{suite}{found[3] or f'/{one}.yaml'}", *words[3:]]
        more += ["--jobs 0", *(f"--set {shlex.quote(change)}" for change in changes)]
    return " ".join([shlex.join(words), *more])


def runs_here(page, words):
    """A training takes long even on a small budget, so other pages get a stand-in for its model."""
    is_aside = words[1:2] == ["train"] and page.stem != "training"
    return words[0] in PROGRAMS and not is_aside and not NOT_HERE.search(shlex.join(words))


def has_work(page):
    commands = (words for example in examples(page) for _, words in example.commands)
    return page.stem not in METHODS and any(runs_here(page, words) for words in commands)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    shell("harvest-hil init .", folder := tmp_path_factory.mktemp("project"), [0])
    return folder


@pytest.mark.parametrize("page", list(filter(has_work, PAGES)), ids=lambda page: page.stem)
def test_commands_run(page, project, tmp_path):
    """Exit code 1 is a verdict, not a broken example, unless the line's comment gives its exit code."""
    folder = shutil.copytree(project, tmp_path / "reader")
    for example in examples(page):
        if example.file:
            (folder / example.file).write_text(example.text, "utf-8")
        for line, words in example.commands if example.runs else ():
            if words[0] == "cd":
                folder /= words[1]
            if not runs_here(page, words):
                continue
            for before, word in itertools.pairwise(words):
                name = word.replace("unet.yaml", "unet.onnx")
                if name in STAND_INS and before != "--out" and not (folder / name).exists():
                    STAND_INS[name](folder / name)
            stated = re.search(r"#.*exit code (\d+)", line)
            shell(smaller(line, words), folder, [int(stated[1])] if stated else [0, 1])
