"""Files as Windows, spreadsheets and other locales save them."""

import unicodedata

import pytest

from harvest_hil import InputError, Scenario
from harvest_hil.harness.harvest.machine_file import read_machine
from harvest_hil.harness.harvest.yield_log import read_yield_log
from harvest_hil.harness.results import Result, read_results
from harvest_hil.harness.tables import read_table
from harvest_hil.harness.weighed import _share_out
from harvest_models.data.formats.legends import read_yaml
from harvest_models.data.photos import read_photo
from harvest_models.data.reading import read_dataset
from harvest_models.runtime.description import read_description
from labelled_sets import BOX, WEEDS, coco, photo, put

NESTED_ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize("name", ["1.10", "007", "2024-07-21", "true"])
def test_a_name_stays_as_it_was_typed_and_is_saved_so(write, tmp_path, name):
    scenario = Scenario.load(write("a.yaml", f"name: {name}\n"))
    scenario.save(tmp_path / "b.yaml")
    assert scenario.name == Scenario.load(tmp_path / "b.yaml").name == name


@pytest.mark.parametrize(("typed", "file"), [("data\\log.csv", "data/log.csv"), ("~log.csv", "~log.csv")])
def test_paths_may_have_backslashes_or_start_with_a_tilde(write, typed, file):
    log = write(file, "yield_t_ha,dist_m\n7,1\n")
    assert Scenario.load(write("a.yaml", f"crop:\r\n  yield_log: {typed}\r\n")).crop.yield_log == log


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\nname:\N{NO-BREAK SPACE}a", ":2: this line has a no-break space"),
        ("crop:\n\N{NO-BREAK SPACE} weed_pct: 1", ":2: this line has a no-break space"),
        ("crop\N{FULLWIDTH COLON}\n  weed_pct: 1", ":1: this line has a full-width colon"),
        ("seed: 1\n# Größe".encode("cp1252"), ":2: .*save it as plain text in UTF-8"),
        ("```yaml\nseed: 1\n```", ":1: .*take out the ``` lines"),
        ('model: "C:\\Users\\a.onnx"', ":1: .*single quotes"),
        ("seed: 1\n---\nseed: 2", ":2: .*one document"),
        ("name: {{field}}", ":1: .*in quotes"),
        ("crop:\nweed_pct: 1", ":2: weed_pct: .*indent it under crop"),
        ("crop: {weed_pct: 1" + "0" * 400 + "}", ":1: crop.weed_pct: should be from 0 to 50"),
        ("kind: residue\nsky: {date: 25.04.2021}", ":2: sky.date: .*year first.*not '25.04.2021'"),
        ("vary:\n" + "".join(f"  a{i}: [1, 2]\n" for i in range(61)), ":1: vary: may have 60 items at most"),
    ],
    ids=range(12),
)
def test_a_slip_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.yaml{message}"):
        Scenario.load(put(tmp_path / "a.yaml", content))


@pytest.mark.parametrize("read", [Scenario.load, read_machine, read_description, read_yaml])
@pytest.mark.parametrize(
    "content",
    [
        NESTED_ALIASES + "kind: *a11\nonnx: *a11",
        "a: &a [*a]",
        "a: " + "[" * 30,
        "a: [" + "1," * 200_001 + "]",
    ],
    ids=["aliases", "circle", "deep", "long"],
)
def test_every_yaml_file_has_the_same_limits(write, read, content):
    with pytest.raises(ValueError, match=r"a\.yaml: more than 200,000 values or 20 levels"):
        read(write("a.yaml", f"names: []\n{content}"))


def test_an_empty_machine_file_is_not_the_reference_machine(write):
    with pytest.raises(InputError, match="the file is empty"):
        read_machine(write("m.yaml", ""))
    assert read_machine(write("n.yaml", "format: '1'\nheader_m: '3'")).header_m == 3


def test_a_cell_may_repeat_its_columns_unit_and_no_other(write):
    text = "sieve_mm;pitch_deg;Speed (km/h);tail_mm\n8,5 mm;3\N{DEGREE SIGN};4km/h;2 cm\n"
    table = read_table(write("a.csv", text), ["sieve_mm"])
    assert [table.numbers(name) for name in table.columns[:3]] == [[8.5], [3], [4]]
    with pytest.raises(InputError, match=r":2: tail_mm must be a number, not '2 cm'"):
        table.numbers("tail_mm")


def test_a_log_may_have_full_width_digits_and_a_journals_units(write):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "7.5")
    log = read_yield_log(write("a.csv", f"Yield (t ha\u207b\u00b9),Distance (m)\n{wide},2\n"))
    assert (log.length_m, log.yield_t_ha(0)) == (2, 7.5)


def test_a_sample_finds_its_run_however_accents_and_spaces_are_stored(write):
    runs = [Result(name, 0, "", "", "", "pass", sim_s=9) for name in ("blé sec", "blé mûr")]
    typed = unicodedata.normalize("NFD", "BLÉ\N{NO-BREAK SPACE}MÛR")
    table = read_table(write("a.csv", f"t_s,scenario,loss_pct\n1,{typed},0.5\n"), ["t_s"])
    assert [list(samples) for samples in _share_out(table, runs, {"loss_pct"})] == [[], ["loss_pct"]]


def test_a_category_needs_a_name(tmp_path):
    photo(tmp_path / "a.jpg")
    put(tmp_path / "coco.json", coco(["a.jpg"], {"bbox": BOX}, names=[None]))
    with pytest.raises(ValueError, match="category 1 has no name"):
        read_dataset(tmp_path, WEEDS, {}, want="boxes")


def test_deep_json_is_not_taken_for_results(write):
    with pytest.raises(InputError, match=r"not a results\.json"):
        read_results(write("a.json", "[" * 100_000))


def test_a_photo_past_the_limit_is_refused_by_its_header(tmp_path):
    with pytest.raises(ValueError, match="over 178 megapixels: cut it into tiles"):
        read_photo(put(tmp_path / "a.pgm", b"P5 20000 20000 255 "))
