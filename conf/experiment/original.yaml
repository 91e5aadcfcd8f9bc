# @package _global_
defaults:
  - paper
  - override /model: original
