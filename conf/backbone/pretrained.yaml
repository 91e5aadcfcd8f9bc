# @package _global_
# What backbone=t5 and backbone=bart share. See docs/pretrained.md.
backbone:
  _target_: dqg.model.pretrained.PretrainedBackbone
  max_input: null  # subwords; null for BART's positions, or 1,024 for T5. A longer example is refused.
  word_features: []  # marks added to the subwords' embeddings, such as [answer, bridge]
  selector_bias: false  # true lets the selector bias the decoder's attention
  dropout: null  # null for the model's own
  frozen: false  # true trains only what dqg adds
  gradient_checkpointing: false

batch_size: 16
loss: {coverage: null}
optimizer: {lr: 5.0e-4, warmup_steps: 50, linear_decay: true, plateau_decay: 1.0, average_decay: 0.0}
search: {max_length: 80, block_ngrams: 0}
trainer: {max_epochs: 3, gradient_clip_val: 1.0}
