# @package _global_
# `make demo`: a smaller model and a shorter analysis, enough for the synthetic sample.
backbone: {embedding_size: 128, encoder_size: 256, decoder_size: 256}
nodes: {size: 128}
plans: {share: 0.5}
optimizer: {lr: 2.0e-3}
trainer: {max_epochs: 10}
analysis: {explain_examples: 20, check_examples: 4}
