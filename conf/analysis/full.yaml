# Probes and explanations on a subset after each epoch, and all of them at the end.
# docs/analysis.md lists the other `analysis.*` settings.
mode: full
