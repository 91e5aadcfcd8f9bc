"""What parsing bracketed asides apart gains: how often a passage's opening name is its subject.

python -m experiments.graphs.subjects DATA
"""

from pathlib import Path

import typer

from dqg.graphs.labels import content_stems
from dqg.graphs.parse import Parse
from dqg.graphs.pipeline import load_pipeline, parse_texts
from dqg.graphs.tokenizer import clean, tokenize
from experiments.graphs.hotpot import read_split

MAX_NAME = 7  # tokens before the bracket


def opens_with_title(text: str, title: str) -> bool:
    """As in "Edvard Grieg (1843 - 1907) was"."""
    words = tokenize(text)[: MAX_NAME + 1]
    name = words[: words.index("(")] if "(" in words else []
    return bool(content_stems(name) & content_stems(tokenize(title)))


def name_is_subject(parse: Parse) -> bool:
    subject = parse.subject(parse.top_down()[0])
    return subject is not None and subject < parse.words.index("(")


def main(data: Path, parser: str = "en_core_web_sm") -> None:
    passages = [passage for example in read_split(data, "valid") for passage in example.passages]
    texts = [clean(p.text) for p in passages if opens_with_title(p.text, p.title or "")]
    in_place = map(Parse.from_doc, load_pipeline(parser, False).pipe(texts))
    for name, parses in {"in place": in_place, "apart": parse_texts(texts, parser)}.items():
        print(f"{name}: {sum(map(name_is_subject, parses)) / len(texts):.1%} of {len(texts)}")


if __name__ == "__main__":
    typer.run(main)
