# Only the subset: after each epoch, and for the best checkpoint.
mode: quick
