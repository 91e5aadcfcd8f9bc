"""HotpotQA records with whole paragraphs, and which of a graph's sentences are supporting facts."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dqg.data.readers import ReadOptions, read_examples
from dqg.data.readers.hotpot import Hotpot
from dqg.graphs.example import Example, Excerpt
from dqg.graphs.markup import visible_before
from experiments.graphs.hotpot import read_split

Fact = tuple[int, int]  # the positions of a paragraph and of a sentence in it

# The rules and weights were tuned on the first two. The last was only ever scored.
FILES = {
    "paragraphs": "hotpot-mini/paragraphs.jsonl",
    "official": "formats/hotpot_official.json",
    "hub": "formats/hotpot_hub.jsonl",
}


class Record(NamedTuple):
    whole: Example
    supporting: Example
    facts: set[Fact]
    owners: list[list[int]]  # per paragraph, the sentence that each visible character is in

    def facts_in(self, read: Iterable[Excerpt] | None) -> set[Fact]:
        """The record's sentences of which over half is read. None stands for everything."""
        sizes = Counter((at, each) for at, owner in enumerate(self.owners) for each in owner)
        if read is None:
            return set(sizes)
        seen = Counter(fact for excerpt in read for fact in self.characters(excerpt))
        return {fact for fact, count in seen.items() if 2 * count > sizes[fact]}

    def characters(self, excerpt: Excerpt) -> list[Fact]:
        """The sentence of each of the excerpt's visible characters."""
        passage = self.whole.passages[excerpt.passage]
        before = visible_before(passage.given or passage.text)
        owner = self.owners[excerpt.passage][before[excerpt.start] : before[excerpt.end]]
        return [(excerpt.passage, sentence) for sentence in owner]

    def without_distractors(self) -> "Record":
        kept = sorted({paragraph for paragraph, _ in self.facts})
        whole = replace(self.whole, passages=tuple(self.whole.passages[at] for at in kept))
        facts = {(kept.index(paragraph), sentence) for paragraph, sentence in self.facts}
        return Record(whole, self.supporting, facts, [self.owners[at] for at in kept])


def read_records(data: Path, name: str) -> list[Record]:
    """Those of "hub" leave out what was tuned on, and what belongs to hotpot-mini's test split."""
    file = data / FILES[name]
    text = file.read_text("utf-8")
    fields = json.loads(text) if file.suffix == ".json" else map(json.loads, text.splitlines())
    whole, supporting = (
        [item for item in read_examples(file, options) if isinstance(item, Example)]
        for options in (ReadOptions("paragraphs"), ReadOptions("supporting"))
    )
    records = [
        _record(*each) for each in zip(whole, supporting, map(Hotpot.read, fields), strict=True)
    ]
    if name == "hub":
        taken = {e.question for split in ("paragraphs", "test") for e in read_split(data, split)}
        return [record for record in records if record.whole.question not in taken]
    return records


def _record(whole: Example, supporting: Example, fields: Hotpot) -> Record:
    titles = [title for title, _ in fields.context]
    facts = {(titles.index(title), number) for title, number in fields.supporting_facts or []}
    owners = [
        [at for at, sentence in enumerate(sentences) for _ in range(visible_before(sentence)[-1])]
        for _, sentences in fields.context
    ]
    return Record(whole, supporting, facts, owners)
