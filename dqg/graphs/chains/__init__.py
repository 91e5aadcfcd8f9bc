"""Chains of facts to ask a question through: from the answer, over a bridge, to a clue.

In "When was the university where Tokarev taught founded?" the answer is 1755, the bridge is Moscow
State University, which both passages name, and the clue is that Tokarev taught there.

Nothing here reads the gold question or the labels made from it. Nothing here changes a graph
either, so these files have a folder of their own, which the graph cache's key leaves out.
"""

from dqg.graphs.chains.narrowing import is_long, narrow, with_sentences
from dqg.graphs.chains.offsets import sentence_spans, word_spans
from dqg.graphs.chains.ranking import Chain, find_chains

__all__ = [
    "Chain",
    "find_chains",
    "is_long",
    "narrow",
    "sentence_spans",
    "with_sentences",
    "word_spans",
]
