"""Earlier batches, as a GPU meets them again."""

import torch

from parakh.training.recipes.default.echoes import Echoes


def batch(number, samples=512):
    """Its waves and its targets both tell its number."""
    return torch.full((1, samples), float(number)), torch.tensor([[number]])


def test_echoes_are_distinct_earlier_batches_of_the_same_length_with_their_own_targets():
    echoes = Echoes(3, 10**6)
    for number in range(1, 20):
        waves, targets = echoes.adding_to(batch(number, 512 * (1 + number % 2)))
    numbers = targets.flatten().tolist()
    assert numbers[0] == 19
    assert len(set(numbers)) == 4
    assert all(number % 2 for number in numbers)
    assert waves[:, 0].abs().tolist() == numbers


def test_only_the_latest_that_fit_are_kept():
    echoes = Echoes(5, 2 * batch(0)[0].nbytes)
    for number in range(10):
        _, targets = echoes.adding_to(batch(number))
    assert sorted(targets.flatten().tolist()) == [7, 8, 9]
