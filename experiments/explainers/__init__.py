"""Whether the explainers find what is known to be there, and how to set them."""
