# @package _global_
# dqg's best questions. docs/pretrained.md has the scores, and what was tried.
defaults:
  - override /backbone: bart
  - override /analysis: "off"

backbone:
  word_features: [answer, answer_sentence, bridge]
  dropout: 0.0
plans: {share: 0.5}
optimizer: {pretrained_lr: 1.0e-4}
search: {length_penalty: 0.5, passages_bonus: 1.0}
trainer: {max_epochs: 1}
