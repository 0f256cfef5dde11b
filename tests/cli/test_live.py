import json
import re
import shlex
import threading
from pathlib import Path

import pytest

from harvest_hil.harness.live import pace, showing
from harvest_hil.harness.results import group, write_results
from harvest_hil.stack.live import server
from live_client import Client, live
from stub_rig import BENCHES
from surveys import PLOT, rough_truth  # noqa: F401
from weeded import ROW

HARVEST = {"duration_s": 12, "faults": [{"device": "fan", "mode": "slow", "at_s": 2}]}


def outcome(folder):
    (run,) = json.loads(Path(folder, "results.json").read_text())["runs"]
    return {**run, "wall_s": None}, Path(folder, run["trace"]).read_bytes()


@pytest.mark.parametrize(
    ("keys", "camera"),
    [(HARVEST, "pixels"), (PLOT, "perfect"), (ROW, "perfect")],
    ids=["harvest", "residue", "weeding"],
)
def test_a_run_is_the_same_unshown_unopened_and_watched_at_every_step(cli, write, monkeypatch, keys, camera):
    run = ("run", write("s.yaml", json.dumps(keys)), "--camera", camera, "--jobs", 0, "--out")
    monkeypatch.setattr("harvest_hil.cli.suite.write_summaries", only_results)
    cli(*run, "plain")

    naps = []
    monkeypatch.setattr(
        pace, "time", type("Time", (), {"monotonic": pace.time.monotonic, "sleep": naps.append})
    )
    monkeypatch.setattr(showing, "WAIT_S", "a wait would raise")
    monkeypatch.setattr(server, "FAREWELL_S", 0)
    assert "add --speed 0" in cli(*run, "unopened", "--live").stderr

    add, seen = showing.Board.add, []

    def watched(board, record):
        add(board, record)
        board.take_scene()
        seen.append((board.state(record.inputs.t_s - 1), board.frame(overlay=True)))

    monkeypatch.setattr(showing.Board, "add", watched)
    cli(*run, "watched", "--live", "--speed", "max")
    assert outcome("plain") == outcome("unopened") == outcome("watched")
    assert (naps, bool(seen[-1][1]["image"])) == ([], camera == "pixels")
    assert not list(Path().glob("*/*.yaml"))


def only_results(out, jobs, done, unloaded, min_pass, analyses):
    """The report takes longer than these runs."""
    results = [each.result for each in done]
    write_results(out.claim("results.json"), results, min_pass=min_pass)
    return group(results, min_pass)


def test_at_a_desktop_the_page_is_opened_once_and_waited_for(cli, write, monkeypatch):
    first = []
    monkeypatch.setattr("harvest_hil.cli.suite.write_summaries", only_results)
    monkeypatch.setattr(server, "FAREWELL_S", 0)
    monkeypatch.setattr(showing, "_at_a_desktop", lambda: True)

    def browser(url):
        Client(url).order("pace", speed="max")
        first.append(Client(url).ask("/state")[1])

    monkeypatch.setattr(showing.webbrowser, "open", browser)
    done = cli("run", write("s.yaml", "duration_s: 20"), "--camera", "perfect", "--seeds", 2, "--live")
    assert (done.exit_code, "flat out" in done.stderr) == (0, False)
    assert len(first) == 1


def test_what_was_done_is_saved_reruns_replays_and_is_in_the_report(cli, write, monkeypatch):
    monkeypatch.setattr(server, "FAREWELL_S", 0)
    show = server.LivePage.show

    def meddle(client):
        try:
            client.order("hold", device="fan", value=800)
            client.order("fault", device="camera", mode="stuck", at_s=20, for_s=30)
        finally:
            client.order("pace", paused=False, speed="max")

    def shown(page, *parts):
        show(page, *parts)
        threading.Thread(target=meddle, args=(Client(page.url),)).start()

    monkeypatch.setattr(server.LivePage, "show", shown)
    words = ("--camera", "surrogate", "--record")
    done = cli("run", write("s.yaml", "duration_s: 200"), *words, "--live", "--speed", 0, "--out", "out")
    command = shlex.split(re.search("To repeat it: harvest-hil (.*)", done.stderr)[1])
    assert command == ["run", "out/s-0-live.yaml", "--camera", "surrogate"]
    cli(*command, "--record", "--jobs", 0, "--out", "again")
    assert outcome("out") == outcome("again")
    report = Path("out/report.html").read_text()
    assert "{device: fan, value: 800, at_s: 1}" in report and "the controller:</b> fan." in report
    assert "No difference" in cli("replay", "out/recordings/s-0.mcap").output


def test_on_the_wall_clock_both_sides_show_the_run_and_neither_takes_orders(write, tmp_path):
    write("s.yaml", "duration_s: 100\ncontroller: fixed\nmanual: [{device: sieve, value: 10}]")
    write("b.yaml", (BENCHES / "stubs.yaml").read_text().replace("port: stub", "port: stub, timeout_s: 0.5"))
    with live(tmp_path, "serve", "s.yaml", "--bench", "b.yaml", "--listen", "127.0.0.1:0") as (serve, theirs):
        invitation = next(line for line in serve.stderr if "--connect" in line)
        key, address = re.search(r"KEY=(\w+) .* --connect (\S+)", invitation).groups()
        with live(tmp_path, "device", "--connect", address, "--key", key) as (device, ours):
            for client, signal in ((theirs, "sieve_mm"), (ours, "measured_sieve_mm")):
                setup = client.until(lambda state: state["frame"] and state["rows"])["setup"]
                column = setup["columns"].index(signal)
                client.until(lambda state, column=column: (state["rows"][-1][column] or 0) > 9.5)
                assert (setup["controls"], client.ask("/frame")[1]["image"][:10]) == (None, "data:image")
                for verb in ("hold", "fault", "pace", "save"):
                    assert client.ask(f"/{verb}", {"device": "fan", "value": 700})[0] == 403
            serve.terminate()
            assert serve.wait(60) == 130
            device.wait(60)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--speed 2", "--speed needs --live"),
        ("--live-port 7811", "--live-port needs --live"),
        ("--live --speed nan", "0 or max"),
        ("--live --jobs 2", "takes no --jobs"),
        ("--live --bench loopback --speed 2", "takes no --speed"),
        (
            "--bench b.yaml --set manual=[{device:+fan,+value:+900}] --out out",
            "applied to fan, which is real",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(cli, write, tmp_path, words, message):
    write("b.yaml", (BENCHES / "stubs.yaml").read_text().replace("port: stub", f"port: {tmp_path}/gone"))
    done = cli("run", write("s.yaml", "duration_s: 5"), *(word.replace("+", " ") for word in words.split()))
    assert (done.exit_code, message in done.output) == (2, True), done.output
