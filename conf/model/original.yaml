# One matrix per node type, and one scorer for all three.
layers: 3
attention:
  _target_: dqg.model.attention.TypedAttention
