"""What the files of a run folder are called."""

CONFIG, RECORD, DATA = "config.yaml", "run.json", "data.json"
METRICS, CURVES = "metrics.json", "metrics.csv"
PREDICTIONS, GRAPHS = "predictions.jsonl", "graphs.jsonl"
PROBES, EXPLANATIONS = "probes", "explanations"
REPORT = "report.html"
