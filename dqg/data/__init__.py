"""Files to batches: readers, the graph store, vocabularies and collation."""
