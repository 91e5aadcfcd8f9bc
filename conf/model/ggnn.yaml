# No relations and no attention: the mean over a node and its neighbours.
layers: 3
attention:
  _target_: dqg.model.attention.MeanAttention
