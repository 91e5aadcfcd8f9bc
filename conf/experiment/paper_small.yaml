# @package _global_
# The study on a CPU: the published architecture at an eighth of its width, with a rate to match.
defaults:
  - paper

batch_size: 128
vocabulary: {source_min_count: 10, target_min_count: 20}
backbone:
  embedding_size: 32
  encoder_size: 64
  decoder_size: 64
  attention_size: 16
  readout_dropout: 0.0
nodes: {size: 32, feature_size: 8, pooling_size: 16, dropout: 0.0, attention_dropout: 0.0}
# The average smooths the valid score, so that noise doesn't stop a run early.
optimizer: {lr: 8.0e-3, average_decay: 0.998}
search: {beams: 2, max_length: 30}
trainer: {gradient_clip_val: 1.0}  # tighter, against the decoder diverging at this rate
