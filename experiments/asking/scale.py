"""The cost of reading and joining synthetic documents that all have one name in them.

    python -m experiments.asking.scale 1000 10000

No model is timed: its cost is that of the chains that it is given, which are counted.
"""

import random
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from dqg.asking.corpus import Corpus
from dqg.asking.documents import read_documents
from dqg.asking.joining import find_chains
from dqg.asking.summary import Summary
from dqg.graphs.pipeline import load_pipeline

PARSER = "en_core_web_sm"
SYLLABLES = [consonant + vowel for consonant in "bdklmnrstv" for vowel in "aeio"]
FORMS = (
    "{} Press is a publisher owned by Norvia Bank.",
    "{} Airlines is an airline founded by Norvia Bank.",
    "Norvia Bank acquired {} Holdings.",
)


def write_documents(folder: Path, count: int) -> None:
    generator = random.Random(0)
    for number in range(count):
        name = "".join(generator.choices(SYLLABLES, k=4)).title()
        (folder / f"{number}.txt").write_text(FORMS[number % len(FORMS)].format(name))


def main(sizes: list[int]) -> None:
    load_pipeline(PARSER, False)
    for size in sizes:
        with TemporaryDirectory() as folder:
            write_documents(Path(folder), size)
            started = time.process_time()
            corpus = Corpus(read_documents(Path(folder), Summary()), PARSER)
            read = time.process_time()
            chains = find_chains(corpus, seed=0)
            joined = time.process_time()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"{size:,} documents: {read - started:.1f} CPU s to read, {joined - read:.1f} to join, "
            f"{len(chains):,} chains, peak {peak:,} MB"
        )


if __name__ == "__main__":
    typer.run(main)
