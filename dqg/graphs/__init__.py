"""Text to semantic graphs."""
