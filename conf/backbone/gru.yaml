_target_: dqg.model.gru.GRUBackbone
embedding_size: 300
encoder_size: 512  # both directions together
decoder_size: 512
attention_size: 64
attention:  # the decoder's, over the source's words
  _target_: dqg.model.gru.AdditiveAttention
word_features: [answer, answer_sentence, repeated, shape, tag, entity]
tie_embeddings: true  # one table for the encoder, the decoder's input and its output
copy_cues: true  # tell the attention which source words would continue the phrase being copied
dropout: 0.3  # on embeddings and encoder states
word_dropout: 0.05  # the share of source words read as unknown in training
readout_dropout: 0.3
