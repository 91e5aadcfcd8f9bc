# Arguments of Lightning's Trainer; the others can be given too.
accelerator: auto
devices: 1
precision: auto  # bf16-mixed on hardware that has bf16, otherwise 32-true
max_epochs: 10
gradient_clip_val: 5.0
