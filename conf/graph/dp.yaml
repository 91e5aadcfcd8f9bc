# Phrases of the dependency parse; see docs/graphs.md.
_target_: dqg.graphs.dependency.DependencyGraphBuilder
parser: en_core_web_sm  # a spaCy pipeline's name or folder
pronouns: edge  # edge: read the titles, and link each pronoun by a COREF edge; replace: rewrite it
order: chain  # chain: work out the passages' order from them and the answer; given: the file's
