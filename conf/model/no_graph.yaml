# No graph layers, and a decoder that reads the words alone. The selector stays.
layers: 0
attention: null
