# Predicates and their semantic roles, derived from the parse; see docs/graphs.md.
_target_: dqg.graphs.roles.RoleGraphBuilder
parser: en_core_web_sm  # a spaCy pipeline's name or folder
