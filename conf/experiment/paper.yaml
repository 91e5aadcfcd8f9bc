# @package _global_
# The published settings (Pan et al., 2020; Goh et al., 2021), whatever dqg's defaults are.
task: joint
graph: {pronouns: replace, order: given}
labels: question
batch_size: 32
vectors: null
vocabulary: {max_words: 50000, source_min_count: 1, target_min_count: 2}
backbone:
  embedding_size: 300
  encoder_size: 512
  decoder_size: 512
  attention_size: 64
  word_features: []
  tie_embeddings: false
  copy_cues: false
  dropout: 0.0
  word_dropout: 0.0
  readout_dropout: 0.5
nodes: {size: 256, feature_size: 32, pooling_size: 64, dropout: 0.5, attention_dropout: 0.1}
loss: {coverage: 0.4, selection: 1.0}
optimizer: {lr: 2.5e-4, plateau_decay: 0.75, average_decay: 0.0}
search: {beams: 5, max_length: 50, length_penalty: 1.0, block_ngrams: 0}
trainer: {gradient_clip_val: 5.0}
