"""MuSiQue, which marks whole paragraphs as supporting."""

from dqg.data.readers.layout import Label, Layout, Passages, Reading, Schema, Text
from dqg.data.readers.options import Context
from dqg.data.readers.records import Fields, UnanswerableError
from dqg.graphs.example import Passage


def is_musique(fields: Fields) -> bool:
    return "paragraphs" in fields and "context" not in fields


class Paragraph(Schema):
    paragraph_text: Text
    title: Label = ""
    is_supporting: bool | None = None

    def passage(self) -> Passage:
        return Passage(self.paragraph_text.strip(), self.title or None, given=self.paragraph_text)


class Musique(Layout):
    paragraphs: Passages[Paragraph]
    answer: Label
    answerable: bool | None = None

    def reading(self, context: Context) -> Reading:
        if self.answerable is False:
            raise UnanswerableError("is false", "answerable")
        if context == "paragraphs":
            return Reading([each.passage() for each in self.paragraphs], self.answer)
        supporting = [each.passage() for each in self.paragraphs if each.is_supporting]
        if not any(passage.text for passage in supporting):
            raise UnanswerableError(
                "has none that is supporting (context=paragraphs reads them all)", "paragraphs"
            )
        complete = all(passage.text for passage in supporting)
        flaw = "" if complete else "paragraphs: a supporting paragraph is empty"
        return Reading(supporting, self.answer, flaw=flaw)
