"""HotpotQA, and 2WikiMultiHopQA, which took over its layout.

A record has titled paragraphs cut into sentences, and supporting facts, each a title and a
sentence number. The official files list pairs; the Hugging Face Hub's have parallel lists.
"""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import field_validator

from dqg.data.readers.layout import Label, Layout, Passages, Reading, Text
from dqg.data.readers.options import Context
from dqg.data.readers.records import Fields, UnanswerableError
from dqg.graphs.example import Passage


def is_hotpot(fields: Fields) -> bool:
    context = fields.get("context")
    if isinstance(context, Mapping):
        return isinstance(context.get("title"), list)
    if context == []:  # fullwiki's retrieval found nothing
        return "supporting_facts" in fields
    return isinstance(context, list) and isinstance(context[0], list)


class Hotpot(Layout):
    context: Passages[tuple[Label, list[Text]]]
    supporting_facts: list[tuple[Label, int]] | None = None
    answer: Label

    @field_validator("context", "supporting_facts", mode="before")
    @classmethod
    def _as_pairs(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        titles = value.get("title")
        others = value.get("sentences", value.get("content", value.get("sent_id")))
        if not (isinstance(titles, list) and isinstance(others, list)):
            raise ValueError("must have a list of titles and a list of sentences or of sent_id")
        if len(titles) != len(others):
            raise ValueError(f"has {len(titles)} titles for {len(others)} entries")
        return list(zip(titles, others, strict=True))

    def reading(self, context: Context) -> Reading:
        supporting, flaw = self._supporting_passages()
        if context == "paragraphs":
            whole = [_passage(title, each, range(len(each))) for title, each in self.context]
            if not any(passage.text for passage in whole):
                raise UnanswerableError("is empty", "context")
            return Reading(whole, self.answer, flaw=flaw)
        if not supporting:
            raise UnanswerableError(
                "names no sentence that is in the context (context=paragraphs reads all of it)",
                "supporting_facts",
            )
        return Reading(supporting, self.answer, flaw=flaw)

    def _supporting_passages(self) -> tuple[list[Passage], str]:
        paragraphs: dict[str, list[str]] = {}
        ambiguous = set()
        for title, sentences in self.context:
            if paragraphs.setdefault(title, sentences) != sentences:
                ambiguous.add(title)

        chosen: dict[str, set[int]] = {title: set() for title in paragraphs}
        flaws = []
        for title, number in self.supporting_facts or []:
            if title not in paragraphs:
                flaws.append(f"no paragraph is titled {title!r}")
            elif not 0 <= number < len(paragraphs[title]):
                flaws.append(f"{title!r} has no sentence {number}")
            elif not paragraphs[title][number].strip():
                flaws.append(f"sentence {number} of {title!r} is empty")
            else:
                chosen[title].add(number)
            if title in ambiguous:
                flaws.append(f"several paragraphs are titled {title!r}, and the first was taken")

        passages = [_passage(title, paragraphs[title], n) for title, n in chosen.items() if n]
        return passages, "supporting_facts: " + "; ".join(dict.fromkeys(flaws)) if flaws else ""


def _passage(title: str, sentences: list[str], chosen: Collection[int]) -> Passage:
    # HotpotQA's sentences bring their own leading space, and lack it where the sentence splitter
    # cut through a word or a quotation. 2WikiMultiHopQA's never have one.
    self_spaced = any(sentence[:1].isspace() for sentence in sentences[1:])
    pieces = [
        sentences[n] if self_spaced and n - 1 in chosen else " " + sentences[n].lstrip()
        for n in sorted(chosen)
    ]
    return Passage("".join(pieces).strip(), title or None)
