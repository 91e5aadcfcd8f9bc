# @package _global_
# Full-width heads in place of the node types' matrices.
heads: 4
model:
  layers: 3
  attention:
    _target_: dqg.model.attention.MultiHeadAttention
    heads: ${heads}
