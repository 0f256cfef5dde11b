"""The wall clock, as a user meets it. These assert order and outcome, and never speed."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import cv2
import pytest

from harvest_hil import Scenario
from harvest_hil.harness.benches.choose import choose_bench
from harvest_hil.harness.trace import Trace
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render
from stub_rig import BENCHES, on_ptys

CONTROLLER = """
import os, signal

class Dies:
    def step(self, obs):
        os.kill(os.getpid(), signal.SIGKILL) if obs.t_s > 0.5 and obs.positions.fan_rpm else None
        return obs.settings

class Opens:
    def step(self, obs):
        return obs.toward(sieve_mm=16)
"""


@pytest.fixture
def real(tmp_path):
    with on_ptys(tmp_path) as serving:
        yield serving


def bench_text(**ports):
    """The stub bench, patient enough for a busy computer, with these links real."""
    text = (BENCHES / "stubs.yaml").read_text().replace("port: stub", "port: stub, timeout_s: 0.5")
    for link, port in ports.items():
        text = re.sub(rf"({link}: {{protocol: \w+, port: )stub", rf"\g<1>{port}", text)
    return text


@contextmanager
def started(folder, *words, **environment):
    command = [sys.executable, "-m", "harvest_hil", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env={**os.environ, **environment}, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def runs(folder):
    return json.loads((folder / "results.json").read_text())["runs"]


def test_loopback_rides_out_an_unplugging_and_its_recording_replays(cli, write, tmp_path):
    write("s.yaml", "duration_s: 5\nfaults: [{device: fan, mode: unplugged, at_s: 0.8, for_s: 1.5}]\n"
          "require: [{signal: impurity_pct, max: 30}, {signal: late_ms, min: 0},"
          " {signal: frame_age_s, min: 0}]")  # fmt: skip
    assert cli("run", "s.yaml", "--bench", "loopback", "--record", "--out", "out").exit_code == 0
    (run,) = runs(tmp_path / "out")
    assert [finding["source"] for finding in run["requirements"]] == ["simulated", "sensed", "sensed"]
    assert run["wall_s"] > 1, "with nobody watching, it still keeps to the wall clock"
    fan = [event["text"] for event in run["events"] if event["device"] == "fan"]
    assert "healthy again" in fan[1:]
    replayed = cli("replay", tmp_path / "out" / run["recording"], "--out", "again")
    assert (replayed.exit_code, "No difference" in replayed.output) == (0, True)


def test_after_sigkill_of_the_stack_the_watchdogs_act(cli, write, tmp_path):
    write("c.py", CONTROLLER), write("s.yaml", "duration_s: 100\ncontroller: c.py:Dies")
    assert cli("run", "s.yaml", "--bench", "loopback", "--out", "out").exit_code == 3
    (run,) = runs(tmp_path / "out")
    assert re.search("lost the stack's process.*watchdogs", run["error"])
    trace = Trace.read(tmp_path / "out" / run["trace"])
    assert trace["fan_rpm"][-1] < trace["commanded_fan_rpm"][-1] - 10


def test_sigterm_makes_real_devices_safe_and_leaves_a_report_for_judge(cli, write, tmp_path, real):
    (
        write("c.py", CONTROLLER),
        write("b.yaml", bench_text(servos=real.paths["servos"]).replace("safe: 8", "safe: 5")),
    )
    write("s.yaml", "duration_s: 100\ncontroller: c.py:Opens\nrequire: [{signal: loss_pct, max: 2, to_s: 1}]")
    with started(tmp_path, "run", "s.yaml", "--bench", "b.yaml", "--out", "out") as process:
        wait_until(lambda: real.parts["sieve"].target > 13, process)
        held = cli("doctor", "--bench", "b.yaml")
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 130
    assert (held.exit_code, "is held by another run" in held.output) == (3, True)
    assert real.parts["sieve"].target == pytest.approx(5, abs=0.01)
    (run,) = runs(tmp_path / "out")
    (finding,) = run["requirements"]
    assert (finding["verdict"], finding["source"], run["metrics"]["loss_pct"]) == (
        "not_exercised",
        "weighed",
        None,
    )
    cli("judge", "out", "--samples", write("w.csv", "t_s,loss_pct\n0.5,1.5"))
    assert runs(tmp_path / "out/judged")[0]["requirements"][0]["margin"] == 0.5


def test_a_device_serves_run_after_run_and_goes_safe_when_serve_dies(cli, write, tmp_path, real):
    write("c.py", CONTROLLER), write("b.yaml", bench_text(servos=real.paths["servos"]))
    write("s/1.yaml", "duration_s: 1"), write("s/2.yaml", "duration_s: 100")
    shared = ("--bench", "b.yaml", "--controller", "c.py:Opens")
    with started(tmp_path, "serve", "s", *shared, "--listen", "127.0.0.1:0") as serve:
        serve.stderr.readline()
        key, address = re.search(r"KEY=(\w+) .* --connect (\S+)", serve.stderr.readline()).groups()
        refused = cli("device", "--connect", address, "--key", "another")
        assert (refused.exit_code, "same key" in refused.output) == (3, True)
        with started(tmp_path, "device", "--connect", address, *shared, HARVEST_HIL_KEY=key) as device:
            assert next(line for line in serve.stderr if "seed 0" in line).startswith("pass 1")
            wait_until(lambda: real.parts["sieve"].target > 11, device)
            serve.kill()
            assert device.wait(60) == 3
            assert "lost serve" in device.stderr.read()
    assert real.parts["sieve"].target == pytest.approx(8, abs=0.01)


def test_alone_on_a_sampler_it_shows_stores_and_warns_after_doctor_has_passed_it(cli, write, tmp_path, real):
    (tmp_path / "photos").mkdir()
    for i in range(3):
        cv2.imwrite(str(tmp_path / f"photos/{i}.jpg"), render(Exposure(Mix.typical(8), sample=i)).image)
    write("b.yaml", f"""
links:
  sampler: {{protocol: maestro, port: {real.paths["sampler"]}, timeout_s: 0.5}}
  video: {{protocol: camera, port: photos}}
devices:
  gate: {{link: sampler, channel: 0, linkage: {{0: 1000, 1: 2000}}, safe: 0}}
  estop: {{link: sampler, channel: 2, reads: estop, on_below: 256}}
  camera: {{link: video}}
""")  # fmt: skip
    checked = cli("doctor", "--bench", "b.yaml", "--save-profile", "board.yaml")
    assert (checked.exit_code, "goes safe within 2 s" in checked.output) == (0, True)
    assert Scenario.of(compute="board.yaml").compute.latency_s > 0
    assert cli("doctor", "--save-profile", "board.yaml").exit_code == 2
    earlier = write("out/results.csv", "mine")
    with started(tmp_path, "device", "--bench", "b.yaml", "--out", "out", "--record") as device:
        assert next(line for line in device.stdout if "frame" in line).endswith("WARNING: above 2 %\n")
        device.send_signal(signal.SIGINT)
        assert device.wait(60) == 130
    (table,) = tmp_path.glob("out/*/results.csv")
    row = next(csv.DictReader(table.read_text().splitlines()))
    assert (float(row["frame_impurity_pct"]) > 4, row["impurity_warning"]) == (True, "1")
    assert (real.parts["gate"].target, earlier.read_text()) == (0, "mine")
    assert cli("replay", table.with_name("recording.mcap")).exit_code == 0


def test_doctor_gives_remedies(cli, write, tmp_path):
    checked = cli(
        "doctor", "--bench", write("b.yaml", bench_text(drives=tmp_path / "gone")), "--provider", "tensorrt"
    )
    assert checked.exit_code == 3
    assert ("no GStreamer" in checked.output) != cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER)
    assert re.search("PROBLEM drives .* plug it in", checked.output)
    assert re.search("PROBLEM onnxruntime .* install onnxruntime-gpu", checked.output)


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["--camera", "perfect"], 2, "needs --camera pixels"),
        (["--controller", "oracle"], 2, "nor the oracle"),
        (
            ["--set", "faults=[{device: shaker, mode: stuck}]"],
            2,
            "cannot be applied to shaker, which is real",
        ),
        (["--seeds", "2"], 3, "not started, since an earlier run broke"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, write, tmp_path, words, code, message):
    write("b.yaml", bench_text(drives=tmp_path / "gone")), write("s.yaml", "duration_s: 5")
    assert cli("run", "s.yaml", "--bench", "b.yaml", "--out", "out", *words).exit_code == code
    assert message in runs(tmp_path / "out")[-1]["error"]


@pytest.mark.parametrize(("device", "simulated"), [("estop", True), ("moisture", False)])
def test_truth_survives_a_real_emergency_stop_and_no_real_sensor(write, device, simulated):
    text = bench_text().replace("links:", "links:\n  extra: {protocol: maestro, port: /dev/ttyACM9}")
    entry = f"  {device}: {{link: extra, channel: 0, reads: it, on_below: 9}}"
    bench = choose_bench(str(write("b.yaml", re.sub(f"  {device}: .*", entry, text))))
    assert bench.simulates(Scenario.of().plan().devices) == simulated
