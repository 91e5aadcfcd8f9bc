model:
  layers: 1
  attention:
    _target_: dqg.model.attention.MultiHeadAttention
    heads: 2
backbone:
  _target_: dqg.model.gru.GRUBackbone
  embedding_size: 8
  encoder_size: 12
  decoder_size: 12
  attention_size: 6
  attention:
    _target_: dqg.model.gru.AdditiveAttention
  word_features:
  - answer
  tie_embeddings: true
  copy_cues: true
  dropout: 0.3
  word_dropout: 0.05
  readout_dropout: 0.3
graph:
  _target_: dqg.graphs.dependency.DependencyGraphBuilder
  parser: en_core_web_sm
  pronouns: edge
  order: chain
data:
  _target_: dqg.data.sources.Sample
analysis:
  mode: 'off'
  seed: 0
  resamples: 1000
  epoch_probe_examples: 300
  epoch_question_examples: 40
  epoch_explain_examples: 8
  probe_examples: null
  head_examples: 200
  explain_examples: 50
  check_examples: 10
  extreme_examples: 6
  stand_in_examples: 4000
  pictures: 3
  control_draws: 5
  epoch_control_draws: 0
  bleu: false
  explainer: integrated_gradients
  explainers:
  - deletion
  - gnnexplainer
  - integrated_gradients
  - attention
  - random
  questions: true
  words: true
  word_explainer: integrated_gradients
  word_steps: 32
  shapley_samples: 16
  threshold: 0.5
  gnnexplainer:
    steps: 100
    lr: 0.5
    edge_size: 0.005
    edge_entropy: 0.0
    feature_size: 0.0
    feature_entropy: 0.0
scheduler:
  _target_: null
callbacks:
  probing:
    _target_: dqg.training.Probing
  explaining:
    _target_: dqg.training.Explaining
  speed:
    _target_: dqg.training.Speed
  progress:
    _target_: dqg.training.ProgressLog
logger: {}
trainer:
  accelerator: cpu
  devices: 1
  precision: 32-true
  max_epochs: 2
  gradient_clip_val: 5.0
task: joint
edges: parsed
labels: question
init_from: null
test: false
overlap: drop_from_train
seed: 0
batch_size: 64
patience: 2
checkpoint_minutes: 5.0
vectors: null
cache_dir: null
vocabulary:
  max_words: 50000
  source_min_count: 20
  target_min_count: 20
nodes:
  size: 6
  feature_size: 2
  pooling_size: 4
  dropout: 0.1
  attention_dropout: 0.1
loss:
  coverage: 0.4
  selection: 1.0
  label_smoothing: 0.0
optimizer:
  lr: 0.02
  plateau_decay: 0.75
  average_decay: 0.998
  pretrained_lr: null
  warmup_steps: 0
  linear_decay: false
  _target_: torch.optim.Adam
search:
  beams: 5
  max_length: 12
  length_penalty: 1.0
  block_ngrams: 3
  answer_penalty: 0.0
  passages_bonus: 0.0
kernels: true
