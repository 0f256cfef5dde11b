import threading

import pytest

from harvest_hil.harness import parallel


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: 2)


def test_two_are_worked_on_at_once():
    both = threading.Barrier(2, timeout=30)
    found = parallel.in_order(lambda n: (both.wait(), n)[1], range(6), lambda n: 1)
    assert list(found) == list(range(6))


@pytest.mark.parametrize(("pixels", "taken"), [(1, 5), (20_000_000, 3), (100_000_000, 2)])
def test_it_reads_only_a_little_ahead(pixels, taken):
    items = iter(range(1000))
    assert next(parallel.in_order(str, items, lambda n: pixels)) == "0"
    assert next(items) == taken
