"""What came of a folder: documents, chains, and questions kept and dropped."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Summary:
    wanted: int | None = None  # the `count` that was asked for
    documents: int = 0
    unreadable: list[str] = field(default_factory=list)  # a message for each file or record
    other_files: Counter[str] = field(default_factory=Counter)  # by suffix, those of other kinds
    bridges: int = 0  # the names and years that chains go through
    chains: int = 0
    asked: int = 0  # the chains that the model was given
    kept: int = 0
    printed: int = 0  # the same as `kept`, unless the filter is off
    is_exhausted: bool = False  # every chain has had its turn
    reasons: Counter[str] = field(default_factory=Counter)  # a question can have several
    sources: set[int] = field(default_factory=set, repr=False)  # documents that were printed from

    def __str__(self) -> str:
        lines = [f"Documents: {self.documents:,} read, {len(self.unreadable):,} unreadable"]
        if self.other_files:
            lines[0] += f"; passed over, as other kinds of file: {_listing(self.other_files)}"
        lines.append(
            f"Chains: {self.chains:,} through {self.bridges:,} bridges, {self.asked:,} asked"
        )
        dropped = "dropped" if self.printed == self.kept else "printed though they fail a check"
        lines.append(f"Questions: {self.kept:,} kept, {self.asked - self.kept:,} {dropped}")
        if self.printed:
            lines[-1] += f"; those printed draw on {len(self.sources):,} documents"
        if self.reasons:
            lines.append(f"Reasons: {_listing(self.reasons)}")
        if self.is_exhausted and self.printed < (self.wanted or 1):
            lines.append(f"{self._shortfall()}: {self._cause()}.")
        return "\n".join(lines)

    def _shortfall(self) -> str:
        return (
            f"Only {self.printed:,} of {self.wanted:,} questions"
            if self.printed
            else "No questions"
        )

    def _cause(self) -> str:
        if self.documents < 2:
            return "a question joins two documents, and fewer were read"
        if not self.chains:
            return "no two documents state different facts, in English sentences, about one name"
        hint = "; --no-filter shows those that were dropped" * (self.printed < self.asked)
        return f"the documents have no more chains, so add some that share names with them{hint}"


def _listing(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
