# A process per device. `batch_size` stays the total over them.
defaults:
  - default

strategy: ddp
devices: auto
num_nodes: 1
