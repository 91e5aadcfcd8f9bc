# @package _global_
defaults:
  - pretrained

backbone:
  family: bart
  name: facebook/bart-base  # or any other BART on the Hub, or a folder
optimizer: {pretrained_lr: 7.0e-5}
