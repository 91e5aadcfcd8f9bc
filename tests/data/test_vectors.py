import gzip

import numpy as np
import pytest
import spacy

from dqg.data.vectors import load_vectors
from dqg.errors import DqgError

WORDS = ["<PAD>", "oslo", "the", "nasa", ".", "absent", "0.5"]
VECTORS = {
    "The": [9, 9],
    "the": [1, 2],
    "Oslo": [3, 4],
    "OSLO": [8, 8],
    "NASA": [5, 6],
    "x": [7, 7],
}
EXPECTED = {1: [3, 4], 2: [1, 2], 3: [5, 6]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items())


def load(source, size=2):
    return {at: vector.tolist() for at, vector in load_vectors(str(source), WORDS, size).items()}


@pytest.mark.parametrize(
    "content",
    [
        GLOVE.encode(),
        f"6 2\n{GLOVE}".replace("\n", " \r\n").encode("utf-8-sig"),
        gzip.compress(GLOVE.encode()),
        f"{GLOVE}. . . 0 0\n\x85 0.5 1\n\n".encode(),
        f"{GLOVE}the\N{NO-BREAK SPACE} 0 0\n".encode(),
    ],
    ids=["glove", "word2vec", "gzip", "words with white space", "a word twice"],
)
def test_a_text_file_gives_each_word_its_best_spelling(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    assert load(tmp_path / "vectors") == EXPECTED


def test_a_pipeline_gives_the_same(tmp_path):
    pipeline = spacy.blank("en")
    for word, vector in VECTORS.items():
        pipeline.vocab.set_vector(word, np.array(vector, dtype=np.float32))
    pipeline.to_disk(tmp_path)
    assert load(tmp_path) == EXPECTED
    with pytest.raises(DqgError, match=r"2 numbers, but backbone\.embedding_size is 3"):
        load(tmp_path, size=3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 1 2 3\n", "line 1: the vectors have 3 numbers"),
        (b"x 1 2\nthe 1\n", "line 2: expected a word and 2 finite numbers"),
        (b"x 1 2\nthe 1 nan\n", "line 2: expected a word and 2 finite numbers"),
        (b"x 1 2\nthe 1 two\n", "line 2: could not convert"),
        (b"x 1 2\n", "none of the training split's words"),
        (gzip.compress(GLOVE.encode())[:-12], "cut short"),
    ],
    ids=["size", "short", "nan", "text", "no words", "gzip"],
)
def test_a_fault_is_named(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(DqgError, match=message):
        load(tmp_path / "vectors")


def test_a_missing_file_is_not_offered_as_a_download(tmp_path):
    with pytest.raises(DqgError, match="nor an installed spaCy pipeline; vectors=null"):
        load(tmp_path / "glove.txt")
