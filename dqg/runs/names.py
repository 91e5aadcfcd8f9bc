"""What the files of a run folder are called, and the version of their format."""

FORMAT_VERSION = 2  # of the folder and its checkpoints alike

CONFIG, RECORD, DATA = "config.yaml", "run.json", "data.json"
METRICS, CURVES, SLICES = "metrics.json", "metrics.csv", "slices.csv"
PREDICTIONS, VALID_PREDICTIONS = "predictions.jsonl", "predictions.valid.jsonl"
GRAPHS, REPORT = "graphs.jsonl", "report.html"
PROBES, EXPLANATIONS = "probes", "explanations"
EPOCHS, PICTURES = "epochs.csv", "pictures"  # inside those two
EXPLAINED = "explained"  # later results of `dqg explain`, which `dqg report` merges

CHECKPOINTS = "checkpoints"
BEST, LAST = f"{CHECKPOINTS}/best.ckpt", f"{CHECKPOINTS}/last.ckpt"
BEST_VALIDATION = f"{CHECKPOINTS}/best.valid.json"  # kept only until the run is scored

LOCK = ".lock"
UNFINISHED = ".unfinished"  # marks what a stopped evaluate, probe or explain has left

SWEEP_TABLE, SWEEP_JOBS = "sweep.csv", ".jobs"  # in a sweep's folder
