import pytest

from harvest_hil import InputError, Scenario

FULL = """\
name: damp patch
duration_s: 600
crop:
  moisture_pct: {0: 12, 200: 12, 230: 19}
faults:
  - {device: camera, mode: off, at_s: 300, for_s: 60}
require:
  - {signal: loss_pct, max: 1.2, after: faults.0, within_s: 90}
vary:
  crop.moisture_pct.230: [14, 24]
  faults.0.at_s: [100, 400]
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "seed: 1\ncrop:\n  moisture: 12",
            "s.yaml:3: crop.moisture: unknown key 'moisture'; did you mean 'moisture_pct'?",
        ),
        ("Duration_s: 5", "did you mean 'duration_s'?"),
        ("duration_min: 5", "did you mean 'duration_s'?"),
        ("duration_s: 10 min", "s.yaml:1: duration_s: should be a plain number"),
        ("duration_s: true", "should be a number, not true"),
        ("duration_s: .nan", "duration_s"),
        ("duration_s: 1e9", "less than or equal to 172800"),
        ("crop: {moisture_pct: 0.12}", "should be from 5 to 40, not 0.12"),
        (
            "crop:\n  yield_t_ha:\n    0: 7\n    60: 7000",
            "s.yaml:4: crop.yield_t_ha.60: should be from 0 to 20",
        ),
        ("crop:\n  yield_t_ha: 7,5", "with a point for decimals"),
        ("crop: {yield_log: none.csv}", "no such file"),
        ("crop: {weed_pct: 1}\nbatch: {impurity_pct: 1}", "s.yaml:2: batch: takes the place of crop"),
        ("\nsettings: {fan_rpm: 20}", "s.yaml:2: settings.fan_rpm: should be from 700 to 1600"),
        ("kind: harvets", "did you mean 'harvest'?"),
        ("controller: rulez", "did you mean 'rules'?"),
        ("controller: my.py:Mine", "no such file"),
        ("compute: jetson-orn", "did you mean 'jetson-orin'?"),
        ("faults:\n  - {device: seive, mode: off}", "s.yaml:2: faults.0.device: unknown device 'seive'"),
        ("faults: [{device: fan, mode: dust}]", "fan takes only"),
        ("faults: [{device: fan, mode: offset}]", "needs `by`"),
        ("faults: [{device: fan, mode: off, by: 2}]", "no meaning"),
        ("faults: [{device: fan, mode: off, at_s: 300}]", "the run ends at 300 s"),
        ("require: [{signal: impurity, max: 2}]", "did you mean 'impurity_pct'?"),
        ("require: [{signal: loss_pct}]", "needs a min, a max or both"),
        ("require: [{signal: loss_pct, max: 2, after: faults.0}]", "there is no faults.0"),
        ("require: {signal: loss_pct, max: 2}", "should be a list"),
        ("vary: {crop.yeild_t_ha: [1, 2]}", "did you mean 'yield_t_ha'?"),
        ("vary: {crop.yield_t_ha: [1, 200]}", "should be from 0 to 20"),
        ("seed: 1\nseed: 2", "s.yaml:2: not valid YAML"),
        ("crop:\n\tweed_pct: 1", "not tabs"),
        ("- 1", "should be a map"),
        ("require: [{signal: loss_pct, max: 1,2}]", "not a comma"),
        ("crop: {moisture_pct: {0:12, 200:19}}", "a space after each colon"),
        ("batch: {}\nterrain: {roll_deg: 3}", "no effect on a batch"),
        ("faults: [{device: estop, mode: pressed, for_s: 0.1}]", "too short"),
        ("", "empty"),
        ("seed: " + "[" * 500, "20 levels"),
        ("#" * 1_000_001, "larger than the limit"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9)),
            "more than 200,000",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_gets_one_line_that_names_the_cause(write, text, message):
    with pytest.raises(InputError) as caught:
        Scenario.load(write("s.yaml", text))
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same(write, tmp_path, encoding):
    (tmp_path / "w.yaml").write_bytes(FULL.replace("\n", "\r\n").encode(encoding))
    assert Scenario.load(tmp_path / "w.yaml") == Scenario.load(write("s.yaml", FULL))


def test_the_name_defaults_to_the_files_and_paths_are_relative_to_it(write):
    log = write("a/field.csv", "")
    scenario = Scenario.load(write("a/north.yaml", "crop: {yield_log: field.csv}\nterrain:\nfaults:\nvary:"))
    assert (scenario.name, scenario.crop.yield_log) == ("north", log)
    assert scenario.with_values({"seed": 2}).name == "north"


def test_dotted_keys_change_one_value_and_keep_the_rest(write):
    scenario = Scenario.load(write("s.yaml", FULL))
    changed = scenario.with_values({"crop.moisture_pct.230": 22, "faults.0.at_s": 5, "settings.tail_mm": 9})
    assert changed.crop.moisture_pct == {0: 12, 200: 12, 230: 22}
    assert (changed.faults[0].at_s, changed.faults[0].for_s, changed.start.tail_mm) == (5, 60, 9)
    assert Scenario.of(**scenario.as_data()) == scenario
    for key in ("faults.1.at_s", "duration_s.5", "crop.weed_pct.5"):
        with pytest.raises(InputError, match=key):
            scenario.with_values({key: 1})
