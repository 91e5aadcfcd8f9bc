import json

from dqg.data.cache import GraphCache
from dqg.data.long_input import is_long_input
from dqg.data.sources import Files
from dqg.graphs.dependency import DependencyGraphBuilder

SHORT = "Ada founded Norvia. It is in Oslo."
LONG = f"{SHORT} It sells fish. It has ten ships. They are red."


def source(path, contexts):
    records = ({"context": each, "answer": "Oslo", "question": "Where?"} for each in contexts)
    path.write_text("\n".join(map(json.dumps, records)))
    return Files(test=path)


def test_a_split_with_few_long_examples_is_scored_as_it_is(tmp_path):
    assert not is_long_input(source(tmp_path / "few.jsonl", [LONG] + [SHORT] * 19), "test")
    assert is_long_input(source(tmp_path / "many.jsonl", [LONG] * 3 + [SHORT] * 17), "test")


def test_a_runs_own_split_is_never_narrowed_and_the_cache_keeps_both_readings(tmp_path):
    files = source(tmp_path / "own.jsonl", [LONG, SHORT])
    whole, narrowed = (
        GraphCache(tmp_path, files, DependencyGraphBuilder(), narrow).prepare(["test"])["test"]
        for narrow in (False, True)
    )
    assert not is_long_input(files, "test", [whole.content_hash()])
    assert whole.table["read"].to_pylist() == [None, None]
    assert [read is None for read in narrowed.table["read"].to_pylist()] == [False, True]
