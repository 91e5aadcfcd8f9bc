import numpy as np
import pytest

from dqg.data.sampling import TrainingBatches, scoring_batches


def batches_of(store, batch_size, seed):
    lengths = store.lengths("tokens"), store.lengths("question_tokens")
    return TrainingBatches(*lengths, batch_size, seed)


def order(store, seed, epoch, batch_size=7):
    batches = batches_of(store, batch_size, seed)
    batches.set_epoch(epoch)
    return [batch.tolist() for batch in batches]


@pytest.mark.parametrize("batch_size", [1, 7, 96, 200])
def test_an_epoch_has_each_example_once(stores, batch_size):
    batches = order(stores["train"], 0, 0, batch_size)
    assert sorted(np.concatenate(batches)) == list(range(len(stores["train"])))
    assert len(batches) == len(batches_of(stores["train"], batch_size, 0))
    assert max(map(len, batches)) <= batch_size


def test_only_the_seed_and_the_epoch_decide_the_order(stores):
    train = stores["train"]
    assert order(train, 0, 1) == order(train, 0, 1)
    assert order(train, 1, 0) != order(train, 0, 1) != order(train, 0, 0)


def test_scoring_takes_each_example_once_and_a_long_one_alone():
    batches = scoring_batches(np.array([5, 9, 20_000, 7, 5, 1, 30]), batch_size=4)
    assert batches[0].tolist() == [2]
    assert sorted(np.concatenate(batches)) == list(range(7))
