"""Benchmarks: dqg beside its peers and the machine's limit, and in `breadth`, every command."""
