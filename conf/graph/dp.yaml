# Phrases of the dependency parse; see docs/graphs.md.
_target_: dqg.graphs.dependency.DependencyGraphBuilder
parser: en_core_web_sm  # a spaCy pipeline's name or folder
