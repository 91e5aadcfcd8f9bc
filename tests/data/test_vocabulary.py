from collections import Counter

import pyarrow as pa
import pytest

from dqg.data.vocabulary import SPECIALS, UNKNOWN, Vocabulary


def count(store, max_words=10_000, source=3, target=2):
    return Vocabulary.count(
        store, max_words=max_words, source_min_count=source, target_min_count=target
    )


def in_at_least(examples, store, column):
    lists = store.table[column].to_pylist()
    counts = Counter(word for words in lists for word in set(map(str.lower, words)))
    return {word for word in counts if counts[word] >= examples}


def test_words_are_counted_once_per_example(stores):
    vocabulary = count(stores["train"])
    generated = in_at_least(2, stores["train"], "question_tokens") | set(SPECIALS)
    assert set(vocabulary.words[: vocabulary.target_size]) == generated
    assert sorted(vocabulary.words) == sorted(generated | in_at_least(3, stores["train"], "tokens"))


@pytest.mark.parametrize("limit", [10, 150])
def test_the_limit_drops_the_rarest_words(stores, limit):
    small, whole = count(stores["train"], limit), count(stores["train"])
    assert small.words == whole.words[:limit]
    assert small.target_size == min(limit, whole.target_size)


def test_a_stored_vocabulary_gives_the_same_ids(stores):
    vocabulary = count(stores["train"])
    restored = Vocabulary.from_dict(vocabulary.to_dict())
    assert restored == vocabulary
    ids = restored.words.ids(pa.array(["the", "<pad>", "the"])).tolist()
    assert ids == [vocabulary.words.index("the"), UNKNOWN, vocabulary.words.index("the")]
