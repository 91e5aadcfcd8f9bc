"""Beam searches of valid under given plans, each done once and kept in a file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import dqg
from dqg.api import Model
from dqg.data.cache import GraphCache
from dqg.data.plans import Plan
from dqg.data.rows import to_examples, to_graphs
from dqg.data.sources import Files
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.model.questions import Question
from experiments.pretrained.runs import read_lines

CHUNK = 128  # searches between two writes of the file

Task = tuple[int, tuple[int, ...], bool]  # an example's position, its plan, and `guided`


class Searches:
    def __init__(self, run: Path, valid: Path, file: Path) -> None:
        self.run, self.file = run, file
        cache = GraphCache(None, Files(valid=valid, test=valid), DependencyGraphBuilder())
        store = cache.prepare(["valid"])["valid"]
        self.rows = store.take(range(len(store)))
        self.examples, self.graphs = to_examples(self.rows), to_graphs(self.rows)
        self.done: dict[Task, list[Question]] = {}
        for line in read_lines(file) if file.exists() else []:
            at, plan, guided = line["task"]
            self.done[at, tuple(plan), guided] = [Question(**each) for each in line["beams"]]

    @cached_property
    def model(self) -> Model:
        return dqg.load(self.run)

    def beams(self, asked: Sequence[tuple[int, Plan]], guided: bool = True) -> list[list[Question]]:
        """For each example's position and plan, all beams in the order that dqg offers them.
        Unless `guided`, search has no `plan_bonus`."""
        tasks = [(at, tuple(sorted(plan)), guided and bool(plan)) for at, plan in asked]
        new = sorted(set(tasks) - self.done.keys(), key=lambda task: (self._size(task[0]), task))
        for start in range(0, len(new), CHUNK):
            self._search(new[start : start + CHUNK], guided)
        return [self.done[task] for task in tasks]

    def _size(self, at: int) -> int:
        return len(self.graphs[at].tokens)

    def _search(self, tasks: list[Task], guided: bool) -> None:
        settings = self.model.settings.changed({} if guided else {"search": {"plan_bonus": 0}})
        found = replace(self.model, settings=settings).questions_for(
            [self.examples[at] for at, _, _ in tasks],
            settings.search.beams,
            graphs=[self.graphs[at] for at, _, _ in tasks],
            plans=[plan for _, plan, _ in tasks],
        )
        self.done.update(zip(tasks, found, strict=True))
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a", encoding="utf-8") as lines:
            for task, beams in zip(tasks, found, strict=True):
                print(json.dumps({"task": task, "beams": list(map(asdict, beams))}), file=lines)
