import numpy as np

from harvest_hil.harness.album import Album
from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.record import Record, Result


def take(album, number, dropped=0):
    album.hold(Record(None, None, Frame(number, number, np.full(1, number)), 0, dropped))
    return Result(number, number, number, None)


def test_a_result_meets_its_own_frame_and_not_one_that_was_dropped():
    album = Album()
    awaited, dropped = take(album, 1), take(album, 2, dropped=1)
    assert album.image_of(awaited) == 1 and album.image_of(dropped) is None


def test_the_best_under_each_title_comes_once_in_order_of_time():
    album = Album()
    for number, size in enumerate((5, 9, 2, 9)):
        album.offer(take(album, number), {"first": 0, "largest": size, "widest": size, "least": -size})
    assert [(each.title, each.image[0]) for each in album.photos()] == [
        ("first", 0),
        ("widest", 1),
        ("least", 2),
    ]
