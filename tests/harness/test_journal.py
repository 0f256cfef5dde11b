import pytest

from harvest_hil import InputError, Scenario
from harvest_hil.harness.executor import InProcess
from harvest_hil.harness.jobs import Job
from harvest_hil.harness.journal import NAME, Journal
from harvest_hil.outputs import OutputFolder

CONTROLLER = "import gains\nclass Mine:\n    def step(self, obs):\n        return obs.settings\n"


def campaign(folder, *seeds, **keys):
    jobs = [Job(Scenario.of(duration_s=5, seed=seed, **keys), "sim", "perfect") for seed in seeds]
    with Journal(InProcess(), OutputFolder(folder)) as journal:
        done = dict(journal.run(enumerate(jobs), folder, lambda index, t_s: None))
    return journal.resumed, [done[index].result.metrics for index in range(len(jobs))]


def test_finished_runs_come_back_the_same_even_after_a_cut_line(tmp_path):
    _, first = campaign(tmp_path, 1, 2, 3)
    (tmp_path / NAME).write_bytes((tmp_path / NAME).read_bytes()[:-50])
    assert campaign(tmp_path, 1, 2, 3) == (2, first)
    assert campaign(tmp_path, 1, 2, 3, 4)[0] == 3


def test_a_run_is_repeated_when_anything_that_it_rests_on_has_changed(tmp_path, write):
    controller = f"{write('mine.py', CONTROLLER)}:Mine"
    write("gains.py", "P = 1")
    assert [campaign(tmp_path, 1, controller=controller)[0] for _ in range(2)] == [0, 1]
    write("gains.py", "P = 22")
    assert campaign(tmp_path, 1, controller=controller)[0] == 0
    assert campaign(tmp_path, 1, controller=controller, crop={"weed_pct": 1})[0] == 0


def test_two_campaigns_cannot_share_a_folder(tmp_path):
    with Journal(InProcess(), OutputFolder(tmp_path)), pytest.raises(InputError, match="another"):
        campaign(tmp_path, 1)


def test_so_it_is_for_a_package_in_the_working_folder(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"barn/mod.py": CONTROLLER.replace("gains", "loft"), "loft.py": "import hay", "hay.py": ""}
    for name, text in files.items():
        write(name, text)
    for name, text in files.items():
        campaign(tmp_path / "out", 1, controller="barn.mod:Mine")
        assert campaign(tmp_path / "out", 1, controller="barn.mod:Mine")[0] == 1
        write(name, f"{text}\nP = 22")
        assert campaign(tmp_path / "out", 1, controller="barn.mod:Mine")[0] == 0
