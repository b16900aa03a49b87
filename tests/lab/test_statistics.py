import random

import pytest

from lab import statistics


@pytest.mark.parametrize(
    ("freedom", "risk", "t"),
    [(1, 0.05, 12.706), (2, 0.05, 4.303), (5, 0.05, 2.571), (10, 0.01, 3.169), (1000, 0.05, 1.962)],
)
def test_critical_values_are_those_of_the_tables(freedom, risk, t):
    assert statistics.critical_t(freedom, risk) == pytest.approx(t, abs=0.001)


def test_few_observations_give_no_certainty():
    assert statistics.score([]) is None
    assert statistics.score([1]).low is None
    assert statistics.score([1] * 5).low < 0.6
    assert statistics.within_noise(statistics.score_difference([1] * 3))
    assert statistics.within_noise(statistics.score_difference([0] * 50))


@pytest.mark.parametrize("tasks", [4, 12, 60])
@pytest.mark.parametrize("truth", [0.05, 0.5, 0.9])
def test_a_scores_interval_covers_the_truth(tasks, truth):
    dice = random.Random(0)
    found = [statistics.score([dice.random() < truth for _ in range(tasks)]) for _ in range(600)]
    assert sum(each.low <= truth <= each.high for each in found) / len(found) > 0.93


@pytest.mark.parametrize("variants", [1, 5])
@pytest.mark.parametrize("graded", [False, True])
def test_equal_variants_are_seldom_told_apart(variants, graded):
    dice = random.Random(0)

    def false_alarm():
        tasks = [dice.random() for _ in range(15)]
        draw = (lambda ease: ease * dice.random()) if graded else (lambda ease: dice.random() < ease)
        base, *others = ([draw(ease) for ease in tasks] for _ in range(variants + 1))
        differences = ([one - other for one, other in zip(own, base, strict=True)] for own in others)
        return not all(statistics.within_noise(statistics.score_difference(each, variants)) for each in differences)

    assert sum(false_alarm() for _ in range(600)) / 600 < 0.06


def test_a_real_difference_is_found_even_if_small():
    dice = random.Random(0)
    assert not statistics.within_noise(statistics.score_difference([dice.gauss(0.05, 0.03) for _ in range(12)]))
    assert not statistics.within_noise(statistics.score_difference([1] * 8 + [0] * 4))
