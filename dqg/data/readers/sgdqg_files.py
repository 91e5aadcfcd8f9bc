"""Finding SG-DQG's graph file and its three text files, and reading them side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dqg.data.readers.json_files import json_records, open_json
from dqg.data.readers.limits import RECORD_CHARACTERS, TOO_LONG
from dqg.data.readers.opening import bounded_lines, open_text
from dqg.data.readers.records import Record
from dqg.errors import DqgError

# The release has json-data/train.tag.json, text-data/train.src.txt and so on. The instructions
# for building one's own graphs use the second set of names.
FOLDERS = ("text-data", "json-data")
SUFFIXES = {
    "graph": ".tag.json",
    "source": ".src.txt",
    "answer": ".ans.txt",
    "question": ".tgt.txt",
}
BUILT_NAMES = {
    "graph": "graph_with_tags.json",
    "source": "source.txt",
    "answer": "answers.txt",
    "question": "questions.txt",
}


@dataclass(frozen=True)
class AlignedFiles:
    graphs: Path
    texts: dict[str, Path]  # by the field that its lines fill

    @property
    def paths(self) -> list[Path]:
        return [self.graphs, *self.texts.values()]

    def records(self) -> Iterator[Record]:
        # Counted first: after one lost line, every graph would get another's answer.
        graph_count = sum(1 for _ in json_records(self.graphs))
        for path in self.texts.values():
            filled = max((n for n, line in enumerate(_lines(path), 1) if line), default=0)
            if filled > graph_count or sum(1 for _ in _lines(path)) < graph_count:
                raise DqgError(
                    f"{path} has {filled} lines, but {self.graphs} has {graph_count} graphs"
                )
        lines = {field: _lines(path) for field, path in self.texts.items()}
        for record in json_records(self.graphs):
            texts = {field: next(each) for field, each in lines.items()}
            yield replace(record, fields=record.fields | texts)


def find(path: Path) -> AlignedFiles | None:
    """The set that `path` belongs to, if it is a graph file or a source file."""
    name = path.name.removesuffix(".gz")
    if name.endswith(SUFFIXES["source"]):
        stem = name.removesuffix(SUFFIXES["source"])
        graphs = _sibling(path, stem, "graph", required=True)
    elif name == BUILT_NAMES["source"]:
        stem = BUILT_NAMES["graph"].removesuffix(".json")
        graphs = _sibling(path, stem, "graph")
    else:
        stem = name.removesuffix(".json").removesuffix(".tag")
        graphs = path if _holds_graphs(path) else None
    if graphs is None:
        return None
    texts = {
        field: _sibling(path, stem, field, required=field == "answer")
        for field in ("source", "answer", "question")
    }
    return AlignedFiles(graphs, {field: found for field, found in texts.items() if found})


def _sibling(path: Path, stem: str, part: str, *, required: bool = False) -> Path | None:
    built = stem + ".json" == BUILT_NAMES["graph"]
    name = BUILT_NAMES[part] if built else stem + SUFFIXES[part]
    folders = [path.parent]
    if (here := path.absolute().parent).name in FOLDERS:
        folders += [here.with_name(folder) for folder in FOLDERS]
    candidates = (folder / (name + ending) for folder in folders for ending in ("", ".gz"))
    found = next(filter(Path.is_file, candidates), None)
    if required and found is None:
        raise DqgError(f"{path}: in SG-DQG's format it needs {name} beside it")
    return found


def _holds_graphs(path: Path) -> bool:
    with open_json(path, title_lines=0) as stream:
        try:
            first = next((stream.value() for _ in stream.items()), None)
        except DqgError:
            return False
    return isinstance(first, dict) and {"nodes", "edges", "text"} <= first.keys()


def _lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        for number, line in enumerate(bounded_lines(file), 1):
            if len(line) > RECORD_CHARACTERS:
                raise DqgError(f"{path}, line {number}: {TOO_LONG}")
            yield line.strip()
