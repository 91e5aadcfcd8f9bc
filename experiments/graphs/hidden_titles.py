"""How well pronouns are resolved without titles, taking the titled result as the reference.

    python -m experiments.graphs.hidden_titles DATA

Two names agree if they share half of the shorter one's content words. The reference is itself
made by rule, so this is agreement and not accuracy.
"""

from collections import Counter
from pathlib import Path

import typer

from dqg.graphs.labels import is_content_word
from dqg.graphs.pipeline import parse_texts
from dqg.graphs.pronouns import resolve_pronouns
from dqg.graphs.referents import Word
from experiments.graphs.hotpot import read_split


def outcome(reference: set[str], found: set[str]) -> str:
    if not found:
        return "unresolved"
    shared = len(reference & found)
    return "same" if shared and 2 * shared >= min(len(reference), len(found)) else "different"


def main(data: Path, parser: str = "en_core_web_sm") -> None:
    passages = [passage for example in read_split(data, "valid") for passage in example.passages]
    parses = parse_texts((passage.text for passage in passages), parser)
    counts: dict[str, Counter[str]] = {"all": Counter(), "named earlier": Counter()}
    for passage, parse in zip(passages, parses, strict=True):
        titled, untitled = resolve_pronouns(parse, passage.title), resolve_pronouns(parse, None)
        for pronoun, name in titled.items():
            if name:
                reference = content_words(name)
                result = outcome(reference, content_words(untitled[pronoun]))
                counts["all"][result] += 1
                # Otherwise the passage has not named it, and only the title could.
                if reference.intersection(parse.lower[:pronoun]):
                    counts["named earlier"][result] += 1
    for group, results in counts.items():
        shares = (f"{name} {n} ({n / results.total():.1%})" for name, n in sorted(results.items()))
        print(f"{group}, {results.total()} pronouns: {', '.join(shares)}")


def content_words(name: list[Word]) -> set[str]:
    """All its words, for a name such as "The Who" that has no others."""
    words = {word.text.lower() for word in name}
    return set(filter(is_content_word, words)) or words


if __name__ == "__main__":
    typer.run(main)
