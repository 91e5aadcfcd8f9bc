"""What a run stores: its folder, its checkpoints, and the migrations of older formats."""
