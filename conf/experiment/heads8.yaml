# @package _global_
defaults:
  - paper
  - override /model: multihead

heads: 8
