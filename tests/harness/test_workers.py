import gc
import multiprocessing

from harvest_hil.harness.workers import loading_libraries, next_worker, spare_workers


def test_spares_are_handed_out_first_and_the_rest_are_stopped():
    before = set(multiprocessing.active_children())
    with spare_workers(2):
        spares = set(multiprocessing.active_children()) - before
        taken = next_worker()
    assert (len(spares), taken.process in spares) == (2, True)
    assert set(multiprocessing.active_children()) - before == {taken.process}
    taken.stop()


def test_a_command_that_refuses_its_input_leaves_no_worker(cli):
    before = set(multiprocessing.active_children())
    assert cli("sweep", "missing.yaml").exit_code == 2
    assert set(multiprocessing.active_children()) <= before


def test_garbage_is_still_collected_after_loading_nothing_new():
    frozen = gc.get_freeze_count()
    with loading_libraries():
        pass
    assert gc.isenabled()
    assert gc.get_freeze_count() <= frozen
