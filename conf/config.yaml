# `dqg train` and `dqg prepare`. docs/configuration.md explains each setting.
defaults:
  - folders
  - _self_
  - model: original
  - graph: dp
  - data: sample
  - analysis: full
  - optimizer: adam
  - scheduler: default
  - callbacks: default
  - logger: csv
  - trainer: default
  - backbone: gru  # after the trainer, as T5 and BART change its defaults
  - experiment: null
  - launcher: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task: joint  # or selection, generation
edges: parsed  # or none, full, shuffled, complement
labels: question  # or released
init_from: null  # a run, a checkpoint or hf://OWNER/NAME to start from
test: true  # false leaves the test split unscored
overlap: drop_from_train  # or drop_from_scores, for examples that valid or test shares with train
seed: 0
batch_size: 32
patience: 2  # epochs without a better valid score before training stops
checkpoint_minutes: 5  # between saves of last.ckpt, which each epoch saves too
kernels: true  # false runs plain torch operations in place of the faster ones
vectors: null  # a GloVe or word2vec text file, or a spaCy pipeline

vocabulary:
  max_words: 50000
  source_min_count: 3  # counted in training examples
  target_min_count: 3

nodes:
  size: 256
  feature_size: 32
  pooling_size: 64
  dropout: 0.1  # on the graph layers' gates
  attention_dropout: 0.1

plans:  # docs/steering.md
  share: 0.0  # of training examples whose relevant nodes are marked; 0 for a model without plans

loss:
  coverage: 0.4
  selection: 1.0
  label_smoothing: 0.0

optimizer:  # Any other key goes to the optimiser itself, such as weight_decay.
  lr: 1.0e-3
  pretrained_lr: null  # for the weights of T5 or BART; null for lr
  warmup_steps: 0
  linear_decay: false  # true lets the rates fall to zero by the last step
  plateau_decay: 0.75  # the factor on lr after each epoch without a better valid score
  average_decay: 0.998  # of the moving average of the weights that is scored and kept; 0 for none

search:
  beams: 5
  max_length: 50
  length_penalty: 1.0
  block_ngrams: 3
  plan_bonus: 3.0  # on the log probability of each word of a plan, until it is written
  answer_penalty: 0.0  # reranks the beams: taken from the score of one that gives away the answer
  passages_bonus: 0.0  # added to that of one that draws on two passages
