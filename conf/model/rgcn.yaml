# R-GCN (Schlichtkrull et al., 2018): a matrix per edge label, and no attention.
layers: 3
attention:
  _target_: torch_geometric.nn.RGCNConv
  num_blocks: 4  # Each matrix is block-diagonal; this must divide nodes.size. null for full matrices.
