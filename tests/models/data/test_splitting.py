import click
import pytest

from harvest_hil.cli.data_options import data_options
from harvest_hil.errors import InputError
from harvest_models.data.reading import read_dataset
from harvest_models.data.splitting import hold_out
from labelled_sets import WEEDS, photo, put, yolo

DATED = [f"2023010{day}-{shot}" for day in range(5) for shot in range(2)]


@pytest.fixture
def read(tmp_path):
    def read(stems, groups=None, group_by=None):
        for stem in stems:
            photo(tmp_path / f"{stem}.jpg")
            put(tmp_path / f"{stem}.txt", yolo(0))
        if groups:
            put(tmp_path / "groups.csv", groups)
        return read_dataset(tmp_path, WEEDS, {"0": "maize"}, "boxes", group_by)

    return read


def stems(*datasets):
    return [[item.path.stem for item in dataset.items] for dataset in datasets]


@pytest.mark.parametrize(
    ("groups", "group_by"),
    [
        ("image,group\n1.jpg,north\n2.jpg,south\n3.jpg,gone", None),
        ("\ufeffPlots\r\n\r\nGroup;File name\r\nnorth;1\r\n;\r\nsouth;D:\\shots\\2.JPG\r\n", None),
        ("image,group,Field block\n1.jpg,a,north\n2.jpg,a,south", "field block"),
    ],
)
def test_groups_from_a_table(read, groups, group_by):
    assert [item.group for item in read("12", groups, group_by).items] == ["north", "south"]


@pytest.mark.parametrize(
    ("group_by", "groups"), [(r"^\d+", ["1", "2"]), (r"-(\w)", ["a", "a"]), ("folder", ["x", "y"])]
)
def test_groups_from_names(read, group_by, groups):
    assert [item.group for item in read(["x/1-a", "y/2-a"], group_by=group_by).items] == groups


@pytest.mark.parametrize(
    ("groups", "group_by", "cause"),
    [
        ("image,group\n1.jpg,a\n2.jpg,", None, r"no row gives the group of 2\.jpg"),
        ("image,group\n1.jpg,a\n2.jpg,b\n1.jpg,b", None, r"groups\.csv:4: 1\.jpg is in both a and b"),
        ("image,plot\n1.jpg,a\n2.jpg,b", None, "the column group is missing"),
        (
            "image,plot\n1.jpg,a\n2.jpg,b",
            "block",
            r"matches nothing in its name, and groups\.csv has only image, plot",
        ),
        (None, "(", "not a regular expression"),
    ],
)
def test_bad_groups(read, groups, group_by, cause):
    with pytest.raises(ValueError, match=cause):
        read("12", groups, group_by)


def test_whole_groups_are_held_out_by_the_seed(read):
    dataset = read(DATED, group_by=r"^\d{8}")
    choices = set()
    for seed in range(8):
        kept, held = hold_out(dataset, 0.4, seed)
        assert (len(kept.items), len(held.items)) == (6, 4)
        assert not {item.group for item in kept.items} & {item.group for item in held.items}
        assert held.items == hold_out(dataset, 0.4, seed)[1].items
        choices.add(held.items)
    assert len(choices) > 2
    assert stems(hold_out(dataset, 0.5, groups=["20230103"])[1]) == [DATED[6:8]]
    assert [len(hold_out(dataset, share)[1].items) for share in (0, 0.01, 0.99)] == [0, 2, 8]


def test_the_folder_s_own_splits_hold_unless_they_part_a_group(read):
    names = ["train/a1", "train/b1", "valid/b2", "test/c1"]
    kept, held = hold_out(read(names), 0.2)
    assert stems(kept, held) == [["a1", "b1"], ["b2"]]
    assert "test split (1 of 4 photos) is set aside" in kept.notes[0]
    assert stems(*hold_out(read(names, group_by="^."), 0.3)) == [["b1", "b2"], ["a1"]]


def test_test_photos_are_the_check_where_there_is_no_other(read):
    assert stems(*hold_out(read(["train/a", "train/b", "test/c"]), 0.2)) == [["a", "b"], ["c"]]


def test_roboflow_s_copies_of_a_photo_stay_on_one_side(read):
    copies = [f"train/{name}_jpg.rf.{str(n) * 32}" for name in "abcd" for n in range(3)]
    for seed in range(4):
        held = hold_out(read(copies), 0.25, seed)[1]
        assert (len(held.items), len({item.origin for item in held.items})) == (3, 1)
    kept, _ = hold_out(read([f"valid/a_jpg.rf.{'f' * 32}", f"test/b_jpg.rf.{'f' * 32}"]), 0.25)
    assert {item.origin for item in kept.items} == {"c", "d"}


@pytest.mark.parametrize(
    ("share", "groups", "cause"),
    [
        (0.2, (), "two different photos"),
        (1, (), "under 1"),
        (0.2, ["b"], "no group b"),
        (0.2, ["a"], "leaves no photos"),
    ],
)
def test_splits_that_cannot_be_made(read, share, groups, cause):
    with pytest.raises(ValueError, match=cause):
        hold_out(read("a", group_by="."), share, groups=groups)


def test_the_options():
    command = click.command()(data_options(lambda mapping, group_by: (mapping, group_by)))

    def run(*words):
        return command.main(list(words), standalone_mode=False)

    assert run("--map", "#ff0000 = straw", "--map", "a=b=c", "--group-by", "x") == (
        {"#ff0000": "straw", "a=b": "c"},
        "x",
    )
    for words, cause in ((["--map", "a"], "OLD=NEW"), (["--map", "a=b", "--map", "a=c"], "already mapped")):
        with pytest.raises(InputError, match=cause):
            run(*words)
