# @package _global_
# GATv2 (Brody et al., 2022). Its scores read an embedding of each edge's label.
heads: 4  # They share nodes.size.
model:
  layers: 3
  attention:
    _target_: torch_geometric.nn.GATv2Conv
    heads: ${heads}
    dropout: ${nodes.attention_dropout}
