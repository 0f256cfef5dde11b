import json
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader

import harvest_hil
from harvest_hil.harness import recording
from harvest_hil.harness.recording import Recorder, Recording
from harvest_hil.harness.replay import replay

DIRTY = """
duration_s: 30
controller: rules
batch: {impurity_pct: 5}
faults: [{device: tail, mode: off, at_s: 20, for_s: 3}]
"""
FILE = "out/recordings/a-0.mcap"


def record(path, camera, **keys):
    run = harvest_hil.Run(harvest_hil.Scenario.of(**keys), camera=camera)
    records = list(run.steps())
    with Recorder(path, run.rig.plan) as recorder:
        for each in records:
            recorder.add(each)
    return records


def test_an_untouched_recording_replays_the_same_and_another_controller_does_not(cli, write):
    assert cli("run", write("a.yaml", DIRTY), "--record", "--out", "out").exit_code == 0
    same = cli("replay", FILE)
    assert (same.exit_code, same.stdout) == (0, "No difference in 120 steps.\n")
    other = cli("replay", FILE, "--controller", "fixed", "--out", "out")
    assert other.exit_code == 1
    assert "First difference at 10 s: commanded_chaffer_front_mm" in other.stdout
    assert "data:image/svg" in Path("out/replay.html").read_text()


def test_frames_and_steps_come_back_exactly_and_other_readers_find_them(tmp_path):
    written = record(tmp_path / "a.mcap", "pixels", duration_s=5)
    for before, after in zip(written, Recording(tmp_path / "a.mcap").records(), strict=True):
        assert before._replace(frame=None) == after._replace(frame=None)
        assert not before.frame or np.array_equal(before.frame.image, after.frame.image)
    with (tmp_path / "a.mcap").open("rb") as file:
        images = list(make_reader(file, validate_crcs=True).iter_messages("/camera"))
    assert [(s.name, json.loads(m.data)["format"]) for s, _, m in images] == [
        ("foxglove.CompressedImage", "png")
    ] * 2


def test_a_changed_frame_or_sample_is_located(tmp_path):
    records = record(tmp_path / "a.mcap", "pixels", duration_s=9)
    plan = Recording(tmp_path / "a.mcap").plan
    last = records[-1]
    edited = last._replace(outputs=last.outputs._replace(commanded={**last.outputs.commanded, "tail": 1}))
    assert [(d.t_s, d.signal) for d in replay(plan, [*records[:-1], edited]).first.values()] == [
        (8.75, "commanded_tail_mm")
    ]
    next(each for each in records if each.inputs.t_s == 6.5).frame.image[:] = 0
    assert replay(plan, records).first["frames_rejected"].t_s == 7


def test_a_recording_cut_at_any_byte_gives_its_whole_chunks_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "CHUNK_BYTES", 3000)
    written = record(tmp_path / "a.mcap", "perfect", duration_s=2)
    whole, counts = (tmp_path / "a.mcap").read_bytes(), []
    for size in [*range(0, len(whole), 13), len(whole) - 1, len(whole)]:
        (tmp_path / "cut.mcap").write_bytes(whole[:size])
        try:
            cut = Recording(tmp_path / "cut.mcap")
        except harvest_hil.InputError as error:
            assert "cut" in str(error).rpartition(":")[2]
            assert not counts
            continue
        records = list(cut.records())
        assert cut.cut == (size < len(whole))
        assert [each.outputs for each in records] == [each.outputs for each in written[: len(records)]]
        counts.append(len(records))
    assert counts == sorted(counts)
    assert len(set(counts)) > 2
    assert counts[-2] == len(written)


@pytest.mark.parametrize("name", ["a.yaml", "missing.mcap"])
def test_what_is_no_recording_exits_2(cli, write, name):
    write("a.yaml", DIRTY)
    assert cli("replay", name).exit_code == 2
