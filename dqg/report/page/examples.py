"""The example browser's data: as many examples as fit, in a random order that no seed changes."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dqg.report.page.explanations import Explanations, as_links
from dqg.report.page.resampling import rouge_per_example
from dqg.report.page.results import EXAMPLE, Line, Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import counted

EXPLANATIONS_SHARE = 0.6  # of the room at most, so that they leave some for other examples
DRAWING = ("words", "passage_lengths", "answer_words", "nodes")


def as_json(value: Any) -> str:
    """Without a "<", nothing in it can end its script element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


class Source:
    """One run's part of each example."""

    def __init__(self, run: Results, name: str) -> None:
        self.run, self.name = run, name
        self.explanations, self.rouge = Explanations(run), rouge_per_example(run)

    @property
    def ids(self) -> list[str]:
        """The explained first, then those with a graph."""
        drawn = [id for id, graph in self.run.graphs.items() if graph.drawing]
        rest = sorted(self.run.predictions, key=lambda id: hashlib.sha256(id.encode()).digest())
        ids = dict.fromkeys([*self.explanations.targets, *drawn, *rest])
        return [id for id in ids if id in self.run.predictions or not rest]

    def described(self) -> dict[str, Any]:
        settings = settings_of(self.run)
        return {
            "name": self.name,
            "edges": "none" if settings["model"] == "no_graph" else settings["edges"],
            "explainer": settings.get("analysis.explainer"),
            "threshold": float(settings.get("analysis.threshold", 0.5)),
        }

    def text(self, id: str) -> Line | None:
        if self.run.predictions:
            line = self.run.predictions.get(id)
        elif not (line := self.run.drawing(id)):  # `dqg explain`, before it stored graphs
            return {"id": id, "context": []}
        return line and {key: line[key] for key in EXAMPLE}

    def graph(self, id: str) -> dict[str, Any] | None:
        if line := self.run.drawing(id):
            drawing = {key: line[key] for key in (*DRAWING, "relevant")}
            return drawing | {"links": as_links(line["edges"])}
        return self.explanations.graph(id) if id in self.explanations.targets else None

    def output(self, id: str) -> dict[str, Any]:
        line = self.run.predictions.get(id, {})
        output = {key: line[key] for key in ("prediction", "selection") if key in line}
        figures = {"rouge": self.rouge.get(id), "confidence": line.get("score")}
        relevant = self.run.relevant(id)
        if relevant and len(relevant) == len(chances := line.get("selection", ())):
            chosen = [chance > 0.5 for chance in chances]
            hits = sum(both == (1, True) for both in zip(relevant, chosen, strict=True))
            figures["f1"] = 200 * hits / total if (total := sum(relevant) + sum(chosen)) else None
        finite = {k: v for k, v in figures.items() if v is not None and math.isfinite(v)}
        return output | {name: round(value, 3) for name, value in finite.items()}


@dataclass
class Browser:
    runs: list[dict[str, Any]]
    examples: list[str] = field(default_factory=list)  # as JSON
    notes: list[str] = field(default_factory=list)

    @property
    def json(self) -> str:
        return f'{{"runs":{as_json(self.runs)},"examples":[{",".join(self.examples)}]}}'


def browse(named: Sequence[tuple[Results, str]], room: int) -> Browser:
    """The examples of the first run that has any, in at most `room` bytes."""
    sources = [source for pair in named if (source := Source(*pair)).ids]
    if not sources:
        return Browser([])
    first, browser = sources[0], Browser([source.described() for source in sources])
    room -= len(browser.json.encode())
    room_for_explanations = room * EXPLANATIONS_SHARE
    stored = {id for source in sources for id in source.explanations.targets} & set(first.ids)
    ids = sorted(first.ids, key=lambda id: id not in stored)
    places = {id: place for place, id in enumerate(first.run.predictions or ids)}
    explained = drawn = 0
    for id in ids:
        example = _example(id, sources) | {"place": places.get(id, 0)}
        text = as_json(example)
        if room_for_explanations > 0 and _explain(example, sources):
            longer = as_json(example)
            room_for_explanations -= len(longer.encode()) - len(text.encode())
            if room_for_explanations >= 0 and len(longer.encode()) < room:
                text, explained = longer, explained + 1
        if (size := len(text.encode()) + 1) <= room:
            browser.examples.append(text)
            room, drawn = room - size, drawn + bool(example["graphs"])
        elif browser.examples:
            break  # Going on would favour short examples.
    browser.notes = _notes(first, len(browser.examples), drawn, explained, len(stored))
    return browser


def _example(id: str, sources: Sequence[Source]) -> dict[str, Any]:
    """A run's entry is None if it has no such example. Runs share a graph where they can."""
    text = sources[0].text(id) or {}
    graphs: list[dict[str, Any]] = []
    outputs: list[dict[str, Any] | None] = []
    for source in sources:
        outputs.append(output := source.output(id) if source.text(id) == text else None)
        if output is not None and (graph := source.graph(id)):
            graphs += [graph] * (graph not in graphs)
            output["graph"] = graphs.index(graph)
    return text | {"graphs": graphs, "runs": outputs}


def _explain(example: dict[str, Any], sources: Sequence[Source]) -> bool:
    found = False
    for source, output in zip(sources, example["runs"], strict=True):
        if output is not None and example["id"] in source.explanations.targets:
            known = example["graphs"][output["graph"]]["links"] if "graph" in output else []
            output["why"], found = source.explanations.of(example["id"], known), True
    return found


def _notes(first: Source, shown: int, drawn: int, explained: int, stored: int) -> list[str]:
    total = len(first.ids)
    notes = [f"{counted(shown, 'example')}: {drawn:,} with a graph, {explained:,} explained."]
    cuts = [f"{total - shown:,} of the {counted(total, 'example')}"] * (shown < total)
    if explained < stored:
        cuts.append(f"the explanations of {stored - explained:,} of the {stored:,} explained")
    if cuts:
        notes.append(
            f"Left out to keep this file small: {', and '.join(cuts)}. The rest are a random "
            "sample, and only they are searched and sorted. `dqg report --max-mb` allows more."
        )
    if not first.run.graphs:
        notes.append(
            "This folder has no `graphs.jsonl`, so phrases are not marked in the passages. "
            "`dqg evaluate` and `dqg explain` make a folder that has one."
        )
    return notes
