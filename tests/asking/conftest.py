"""A few synthetic documents, and a model that writes the questions that a test gives it."""

from types import SimpleNamespace

import pytest

from dqg.asking.corpus import Corpus
from dqg.asking.documents import Document
from dqg.asking.formats import from_text
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.model.questions import Question

DOCUMENTS = {
    "reed.txt": "Ada Reed\n\nAda Reed is a Danish banker. She founded Norvia Bank in 1990.\n",
    "firms/norvia.md": "# Norvia Bank\n\n**Norvia Bank** is a bank based in [Oslo](o.html).\n",
    "hale.html": "<h1>Ben Hale</h1><p>Ben Hale is a Swedish painter who married Ada Reed.</p>",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in DOCUMENTS.items():
        path = tmp_path / "documents" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "documents"


@pytest.fixture(scope="session")
def corpus_of():
    def read(*texts):
        documents = (Document(f"{at}.txt", from_text(text)) for at, text in enumerate(texts))
        return Corpus(documents, "en_core_web_sm")

    return read


@pytest.fixture
def scripted():
    """It asks by putting "what" or "who" in the answer's place, and notes what it was given."""

    def questions_for(examples, n_best, graphs=None, plans=None):
        model.plans += zip(graphs, plans, strict=True) if plans else []
        texts = (
            each.passages[0].text.replace(each.answer, "who" if each.answer in people else "what")
            for each in examples
        )
        return [[Question(f"{text[0].upper()}{text[1:-1]}?", -1.0, [])] for text in texts]

    people = ("Ada Reed", "Ben Hale")
    settings, builder = SimpleNamespace(generates=True), DependencyGraphBuilder()
    settings.changed = lambda changes: settings
    model = SimpleNamespace(settings=settings, builder=builder, follows_plans=True, plans=[])
    model.questions_for = questions_for
    return model
