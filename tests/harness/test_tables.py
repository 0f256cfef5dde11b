import math

import pytest

from harvest_hil.errors import InputError
from harvest_hil.harness.tables import read_table
from harvest_models.data import tables

KNOWN = ("fan_rpm", "loss_pct")


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "trials.csv"
        path.write_bytes(text.encode(encoding))
        table = read_table(path, KNOWN)
        return [table.numbers(column) for column in KNOWN]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "fan_rpm,loss_pct\n1150,0.5\n900,1.25\n",
        "\ufefffan_rpm,loss_pct\r\n1150,0.5\r\n900,1.25",
        "fan_rpm;loss_pct\n1150;0,5\n900;1,25\n",
        "sep=;\nfan_rpm;loss_pct\n1.150;0,5\n900;1,250\n",
        'fan_rpm,loss_pct\n"1,150",0.5\n900,1.250\n',
        'fan_rpm,loss_pct\n1150,"0,5"\n900,"1,25"\n',
        "Loss (%)\tFan RPM\n0.5 %\t1 150\n1.25%\t9E+02\n",
        "Bench trials, May; fan_rpm\n\nfan_rpm,loss_pct,,\n,,,\n1150,.5,,\n\n900,1.25,,\n",
        "fan,loss\nrpm,%\n1150,0.5\n900,1.25\n",
        "fan_rpm,loss_pct\nrpm,%\n1150,0.5\n900,1.25\n",
        "fan_rpm,loss_pct\n1150,0.5\nfan_rpm,loss_pct\n# again, slower\n900,1.25\nWeighed on Monday\n",
        'note, fan_rpm, loss_pct\n"damp, late", 1150, 0.5\nmean wind, 900, 1.25\nTotal,2050,1.75\n',
        "fan_rpm,loss_pct,2024\n1150,0.5,1\n900,1.25,2\n",
        "Trials\nfan_rpm,loss_pct,2024\n1150,0.5,1\n900,1.25,2\n",
    ],
)
def test_tables_as_people_save_them_read_alike(read, text):
    assert read(text) == [[1150, 900], [0.5, 1.25]]


def test_bytes_of_another_encoding_in_an_unused_column_do_no_harm(read):
    assert read("fan_rpm,loss_pct,°C\n1150,0.5,9\n", "cp1252") == [[1150], [0.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row naming fan_rpm, loss_pct"),
        ("fan_rpm,loss_pct\n", "no rows"),
        ("fan_rpm,los\n1,2\n", "loss_pct is missing; it has fan_rpm, los"),
        ("fan_rpm,loss_pct,Fan rpm\n1,2,3\n", "fan_rpm is there twice"),
        ("fan_rpm,loss_pct\n\n1150,high\n", ":3: loss_pct must be a number, not 'high'"),
        ("fan_rpm,loss_pct\nfast,high\n900,1\n", ":2: fan_rpm must be a number"),
        ("fan_rpm,loss_pct\n1150,1e999\n", ":2: loss_pct must be a number"),
        ("fan_rpm,loss_pct\n1150\n", ":2: loss_pct must be a number"),
        ("fan_rpm,loss_pct\n1150,0,5\n", ":2: 3 values under 2"),
        ("fan_rpm;loss_pct\n1.150;2\n", ":2: fan_rpm '1.150' could be 1.15 or 1150"),
        ("fan_rpm\tloss_pct\n1,150\t2\n", "could be 1.15 or 1150"),
        ('fan_rpm,loss_pct,note\n1150,0.5,"open\n900,1,x\n', "not a CSV table"),
    ],
)
def test_bad_or_ambiguous_tables_name_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_blanks_are_nan_where_they_are_allowed(tmp_path):
    (path := tmp_path / "t.csv").write_text("fan_rpm,loss_pct\n1,\n2,N/A\n3,4\n")
    assert read_table(path, KNOWN).numbers("loss_pct", blanks=True) == pytest.approx(
        [math.nan, math.nan, 4], nan_ok=True
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_spreadsheets_unicode_text_reads_as_its_csv(read, encoding, end):
    assert read(f"\ufefffan_rpm\tloss_pct{end}900\t0,5{end}", encoding) == [[900], [0.5]]


def test_a_missing_huge_or_unreadable_file_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "none.csv", KNOWN)
    with pytest.raises(InputError, match="UTF-8"):
        read("fan_rpm,loss_pct\n1,2\n", "utf-16-le")
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="at most"):
        read("fan_rpm,loss_pct\n1,2\n")
