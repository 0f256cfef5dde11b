import numpy as np
import pytest

from harvest_models.data.scores import IGNORE, Confusion


def scored():
    confusion = Confusion(4)
    confusion.add(np.array([[0, 0, 0, 1, 1, 2, IGNORE]]), np.array([[0, 0, 1, 1, 3, 2, 2]]))
    return confusion


def test_scores_match_those_worked_by_hand():
    found = scored()
    assert found.precision == pytest.approx([1, 1 / 2, 1, 0])
    assert found.recall == pytest.approx([2 / 3, 1 / 2, 1, np.nan], nan_ok=True)
    assert found.f1 == pytest.approx([4 / 5, 1 / 2, 1, 0])
    assert found.iou == pytest.approx([2 / 3, 1 / 3, 1, 0])
    assert (found.miou, found.mpa) == pytest.approx((2 / 3, 13 / 18))


def test_one_class_against_the_rest():
    assert scored().against_rest(1).counts.tolist() == [[3, 1], [1, 1]]


def test_counts_are_exact_past_the_range_of_floats():
    mask, confusion = np.zeros((4097, 4099), np.uint8), Confusion(2)
    confusion.add(mask, mask)
    assert confusion.counts[0, 0] == mask.size


@pytest.mark.parametrize(("truth", "predicted"), [([2], [0]), ([0], [2]), ([0, 0], [0])])
def test_masks_that_do_not_fit_are_refused(truth, predicted):
    with pytest.raises(ValueError, match="mask"):
        Confusion(2).add(np.array(truth), np.array(predicted))
