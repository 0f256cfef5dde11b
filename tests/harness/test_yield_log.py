from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from harvest_hil.errors import InputError
from harvest_hil.harness.harvest.yield_log import read_yield_log

YIELDS = [5.0, 6.0, 7.0, 8.0, 7.0, 6.0]


def at(start, later_s, form):
    return (datetime.strptime(start, "%H:%M:%S") + timedelta(seconds=later_s)).strftime(form)


@pytest.fixture
def read(tmp_path):
    def read(header, rows):
        path = tmp_path / "field.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return read_yield_log(path)

    return read


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("dist_m,yield_t_ha", lambda i, y: (2, y)),
        ("Distance (m),Yield (kg/ha)", lambda i, y: (500 + 2 * i, 1000 * y)),
        ("Distance(ft),Yld Vol(Dry)(bu/ac)", lambda i, y: (6.5617, y * 14.8697)),
        ("Distance(in),Yld Mass(Dry)(lb/ac),Yld Mass(Wet)(lb/ac)", lambda i, y: (78.74, 1, y * 892.18)),
        ("Speed(mph),Duration(s),Yield(dt/ha)", lambda i, y: (2.23694, 2, 10 * y)),
        ("t_s,speed_kmh,yield_wet_t_ha", lambda i, y: (i + 600 * (i > 2), 7.2, y)),
        ("Time,speed_kmh,yield_t_ha", lambda i, y: (at("9:59:57", i + 600 * (i > 2), "%H:%M:%S"), 7.2, y)),
        ("Time,speed_kmh,yield_t_ha", lambda i, y: (at("12:59:55", 2 * i, "%x %I:%M:%S %p"), 3.6, y)),
        ("Zeit,speed_kmh,yield_t_ha", lambda i, y: (at("23:59:59", i / 2, "%FT%T.%f+02:00"), 14.4, y)),
        (
            "Start,Time,flow_kg_s,swath_m,dist_m",
            lambda i, y: ("08:00:00", at("8:30:00", 2 * i, "%T"), y, 10, 2),
        ),
        ("Latitude,Longitude,Yield(tonne/ha)", lambda i, y: (60, 10 + i * 3.59729e-5 + (i > 2), y)),
        ("Crop Flw(M)(lb/s),Swth Wdth(ft),Speed(mph),dt_s", lambda i, y: (y * 4.40925, 32.8084, 4.47387, 1)),
        ("flow_kg_s,swath_m,dist_m,dt_s", lambda i, y: (y, 10, 2, 2)),
    ],
)
def test_every_spelling_of_one_field_reads_alike(read, header, row):
    log = read(header, [row(i, y) for i, y in enumerate(YIELDS)])
    assert log.length_m == pytest.approx(12, rel=1e-4)
    assert [log.yield_t_ha(m) for m in range(1, 12, 2)] == pytest.approx(YIELDS, rel=1e-4)
    assert log.moisture_pct is None


def test_several_rows_to_a_second_of_the_clock_give_the_tracks_length(read):
    log = read("Time,speed_kmh,yield_t_ha", [(at("9:00:00", i // 5, "%T"), 7.2, 7) for i in range(51)])
    assert log.length_m == pytest.approx(20)


def test_turns_stops_blanks_and_spikes_are_left_out(read):
    cutting = [(2, y, 14) for y in YIELDS]
    log = read(
        "dist_m,yield_t_ha,Moisture(%)",
        [(2, 0, 0), *cutting, (2, 0, 0), (0, 9, 14), (2, "", 14), (0.1, 60, 14), (2, 7, 0), *cutting],
    )
    assert log.length_m == 26
    assert log.yield_t_ha.values == (*YIELDS, 7, *YIELDS)
    assert set(log.moisture_pct.values) == {14}


def test_a_short_table_of_strips_keeps_its_extremes(read):
    log = read("dist_m,yield_t_ha", [(50, 2), (50, 2), (50, 9), (50, 2)])
    assert log.yield_t_ha(125) == 9


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("dist_m,yield", [(2, 7)], "no yield; it needs a column that names its unit"),
        ("speed_kmh,yield_t_ha", [(4, 7)], "no distance"),
        ("Time,speed_kmh,yield_t_ha", [("9:01", 4, 7), ("9:02", 4, 7)], "time of day with its seconds"),
        ("Time,speed_kmh,yield_t_ha", [("9:01:00", 4, 7), ("9:02:00", 4, 7)], "with its seconds"),
        ("dist_m,yield_t_ha", [(2, 0)], "no row has both"),
        ("dist_m,yield_t_ha", [(2, 90)], "median yield is 90 t/ha"),
        ("dist_m,yield_t_ha,moisture", [(2, 7, 0.12)], "per cent"),
        ("dist_m,yield_t_ha", [(2, 7), (2, "x")], ":3: yield_t_ha must be a number"),
        ("a,b", [(1, 2)], "no header"),
    ],
)
def test_a_log_that_cannot_be_read_names_the_cause(read, header, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(header, rows)


def test_the_example_log():
    log = read_yield_log(Path(__file__).parents[2] / "scenarios/data/small-field.csv")
    assert log.length_m == pytest.approx(760, abs=1)
    assert np.median(log.yield_t_ha.values) == pytest.approx(6.8, abs=0.1)
    assert max(log.moisture_pct.values) > 15
