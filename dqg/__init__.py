"""Multi-hop question generation with a graph neural network that shows what it uses."""
