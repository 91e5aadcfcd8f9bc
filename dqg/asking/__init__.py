"""Multi-hop questions from documents that come with no answers: what `dqg ask` does.

documents  files to text and paragraphs (formats)
corpus     paragraphs to facts (names, entities, subjects, clauses, objects, relations,
               appositions, facts)
joining    facts of two documents to chains, through a name that they share
writing    a chain to one sentence (describing), and that to the model's questions
checks     questions to the reasons against them (faithfulness)
pipeline   all of these in turn, with a summary

dqg.graphs.chains starts from one example's passages and answer, and guesses what joins them. Here
there is neither yet, and the bridge is what picks both, so these chains are made another way.
"""

READER = "deepset/tinyroberta-squad2"
