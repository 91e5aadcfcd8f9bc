"""The example browser's data: as many examples as fit, in a random order that no seed changes."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from dqg.config.analysis import full_weight
from dqg.report.page.command import ids_argument
from dqg.report.page.explanations import Explanations, as_links
from dqg.report.page.resampling import rouge_per_example
from dqg.report.page.results import EXAMPLE, Line, Results
from dqg.report.page.setup import settings_of
from dqg.report.page.words import counted

EXPLANATIONS_SHARE = 0.6  # of the room at most, so that they leave some for other examples
EXTREMES = 12  # of a run's worst and best explained examples, which go in before the others
DRAWING = (
    *("words", "passage_lengths", "answer_words", "nodes", "relevant"),
    *("order", "title_words", "narrowed"),  # Older runs lack these.
)


def as_json(value: Any) -> str:
    """Without a "<", nothing in it can end its script element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


class Source:
    """One run's part of each example."""

    def __init__(
        self, run: Results, name: str, added: Sequence[Explanations], command: dict[str, str]
    ) -> None:
        """`added` are the results of `dqg explain`. Of two for one example, the later counts."""
        self.run, self.name, self.command = run, name, command
        self.added = [id for later in reversed(added) for id in later.targets]
        self.explained = {id: part for part in (Explanations(run), *added) for id in part.targets}
        self.rouge = rouge_per_example(run)

    @cached_property
    def ids(self) -> list[str]:
        """The explained first, then those with a graph."""
        drawn = [id for id, graph in self.run.graphs.items() if graph.drawing]
        rest = sorted(self.run.predictions, key=lambda id: hashlib.sha256(id.encode()).digest())
        ids = dict.fromkeys([*self.explained, *drawn, *rest])
        return [id for id in ids if id in self.run.predictions or not rest]

    @cached_property
    def extremes(self) -> list[str]:
        """Of the explained examples: the worst, the best, the second worst and so on."""
        outputs = {id: self.output(id) for id in self.explained}
        key = "rouge" if self.rouge else "f1"
        ranked = sorted(
            (id for id in outputs if key in outputs[id]), key=lambda id: outputs[id][key]
        )
        return list(chain(*zip(ranked, reversed(ranked), strict=True)))[:EXTREMES]

    def described(self) -> dict[str, Any]:
        settings = settings_of(self.run)
        return {
            "name": self.name,
            "edges": "none" if settings["model"] == "no_graph" else settings["edges"],
            "explainer": settings.get("analysis.explainer"),
            "threshold": float(settings.get("analysis.threshold", 0.5)),
            "command": self.command,
        }

    def text(self, id: str) -> Line | None:
        if self.run.predictions:
            line = self.run.predictions.get(id)
        elif not (line := self.run.drawing(id)):  # `dqg explain`, before it stored graphs
            return {"id": id, "context": []}
        return line and {key: line[key] for key in EXAMPLE}

    def graph(self, id: str) -> dict[str, Any] | None:
        explained = self.explained.get(id)
        if line := (explained and explained.run.drawing(id)) or self.run.drawing(id):
            drawing = {key: line[key] for key in DRAWING if key in line}
            return drawing | {"links": as_links(line["edges"])}
        return explained.nodes(id) if explained else None

    def output(self, id: str) -> dict[str, Any]:
        line = self.run.predictions.get(id, {})
        output = {key: line[key] for key in ("prediction", "selection") if key in line}
        if not line and id in self.explained:  # A folder of `dqg explain` has no predictions.
            chances = self.explained[id].selection(id)
            output = {"selection": [round(chance, 5) for chance in chances]} if chances else {}
        figures = {"rouge": self.rouge.get(id), "confidence": line.get("score")}
        relevant = self.run.relevant(id)
        if relevant and len(relevant) == len(chances := output.get("selection", ())):
            chosen = [chance > 0.5 for chance in chances]
            hits = sum(both == (1, True) for both in zip(relevant, chosen, strict=True))
            figures["f1"] = 200 * hits / total if (total := sum(relevant) + sum(chosen)) else None
        finite = {k: v for k, v in figures.items() if v is not None and math.isfinite(v)}
        return output | {name: round(value, 3) for name, value in finite.items()}


@dataclass
class Browser:
    shared: dict[str, Any] = field(default_factory=dict)  # what is not any one example's
    examples: list[str] = field(default_factory=list)  # as JSON
    notes: list[str] = field(default_factory=list)

    @property
    def json(self) -> str:
        return f'{{"shared":{as_json(self.shared)},"examples":[{",".join(self.examples)}]}}'


def browse(sources: Sequence[Source], room: int) -> Browser:
    """The examples of the first run that has any, in at most `room` bytes."""
    if not (sources := [source for source in sources if source.ids]):
        return Browser()
    runs = [source.described() for source in sources]
    first, browser = sources[0], Browser({"runs": runs, "fullWeights": _full_weights(sources)})
    room -= len(browser.json.encode())
    room_for_explanations = room * EXPLANATIONS_SHARE
    known = set(first.ids)
    stored = {id for source in sources for id in source.explained} & known
    # What the reader asked for, and each run's worst and best, may take more than the share.
    assured = [id for source in sources for id in source.extremes[:2]]
    assured += [id for source in sources for id in source.added]
    extremes = chain(*zip_longest(*(source.extremes for source in sources)))
    wanted = [*assured, *extremes, *sorted(first.ids, key=lambda id: id not in stored)]
    places = {id: place for place, id in enumerate(first.run.predictions or first.ids)}
    explained = drawn = 0
    for id in (id for id in dict.fromkeys(wanted) if id in known):
        example = _example(id, sources) | {"place": places[id], "ids": ids_argument(id)}
        text = as_json(example)
        if (room_for_explanations > 0 or id in assured) and _explain(example, sources):
            longer = as_json(example)
            room_for_explanations -= len(longer.encode()) - len(text.encode())
            if (room_for_explanations >= 0 or id in assured) and len(longer.encode()) < room:
                text, explained = longer, explained + 1
        if (size := len(text.encode()) + 1) <= room:
            browser.examples.append(text)
            room, drawn = room - size, drawn + bool(example["graphs"])
        elif browser.examples:
            break  # Going on would favour short examples.
    browser.notes = _notes(first, len(browser.examples), drawn, explained, len(stored))
    return browser


def _full_weights(sources: Sequence[Source]) -> dict[str, float]:
    """For each explainer, the weight that is drawn at full width and colour."""
    parts = {part for source in sources for part in source.explained.values()}
    return {name: full_weight(name) for name in sorted({n for p in parts for n in p.explainers})}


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
        if output is not None and example["id"] in source.explained:
            known = example["graphs"][output["graph"]]["links"] if "graph" in output else []
            output["why"], found = source.explained[example["id"]].of(example["id"], known), True
    return found


def _notes(first: Source, shown: int, drawn: int, explained: int, stored: int) -> list[str]:
    total = len(first.ids)
    notes = [f"{counted(shown, 'example')}: {drawn:,} with a graph, {explained:,} explained."]
    cuts = [f"{total - shown:,} of the {counted(total, 'example')}"] * (shown < total)
    if explained < stored:
        cuts.append(f"the explanations of {stored - explained:,} of the {stored:,} explained")
    if cuts:
        notes.append(
            f"Left out to keep this file small: {', and '.join(cuts)}. Only those kept are "
            "searched and sorted; but for the worst and best explained, they are a random sample. "
            "`dqg report --max-mb` allows more."
        )
    if not first.run.graphs:
        notes.append(
            "This folder has no `graphs.jsonl`, so phrases are not marked in the passages. "
            "`dqg evaluate` and `dqg explain` make a folder that has one."
        )
    return notes
