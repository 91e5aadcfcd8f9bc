"""Tables and explanations as files and pictures."""
