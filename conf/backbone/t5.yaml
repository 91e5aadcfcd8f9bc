# @package _global_
defaults:
  - pretrained

backbone:
  family: t5
  name: google-t5/t5-small  # or any other T5 on the Hub, or a folder
optimizer: {pretrained_lr: 5.0e-4}
