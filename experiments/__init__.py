"""Scripts that use dqg; dqg never imports them."""
