"""METEOR 1.5 (Denkowski and Lavie 2014), from the jar that pycocoevalcap ships.

The jar aligns each pair and prints its counts. They are combined here, by the jar's own formula,
so that a thousand resamples need only one alignment.
"""

import shutil
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec

import numpy as np

from dqg.errors import DqgError
from dqg.metrics.bootstrap import Measure
from dqg.metrics.overlap import Tokens

# The paper's parameters for English.
ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
MATCHER_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])  # exact, stem, synonym, paraphrase

# The jar's columns. Each pair of them is the prediction's count, then the reference's.
WORDS, FUNCTION_WORDS, MATCHES, CHUNKS, MATCHED = (
    slice(0, 2),
    slice(2, 4),
    slice(4, 20),  # per matcher, a pair for content words and a pair for function words
    20,
    slice(21, 23),
)


def why_no_meteor() -> str | None:
    """What this machine lacks to compute METEOR, if anything."""
    if find_spec("pycocoevalcap") is None:
        return "METEOR needs the meteor extra: pip install 'dqg[meteor]'"
    if shutil.which("java") is None:
        return "METEOR needs Java, and there is no `java` on the PATH"
    return None


def meteor(predictions: Sequence[Tokens], references: Sequence[Tokens]) -> Measure:
    statistics = _align(predictions, references)
    # A pair that matches whole and in order is not fragmented, so its one chunk doesn't count.
    whole = (statistics[:, MATCHED] == statistics[:, WORDS]).all(axis=1)
    statistics[whole & (statistics[:, CHUNKS] == 1), CHUNKS] = 0
    return Measure(statistics, _corpus_meteor)


def _align(predictions: Sequence[Tokens], references: Sequence[Tokens]) -> np.ndarray:
    def field(tokens: Tokens) -> str:
        return " ".join(tokens).replace("|||", "")

    requests = "".join(
        f"SCORE ||| {field(reference)} ||| {field(prediction)}\n"
        for prediction, reference in zip(predictions, references, strict=True)
    )
    jar = files("pycocoevalcap.meteor") / "meteor-1.5.jar"
    java = ["java", "-Xmx2G", "-Dfile.encoding=UTF-8", "-jar", str(jar)]
    result = subprocess.run(
        [*java, "-", "-", "-stdio", "-l", "en", "-norm"],
        input=requests,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    lines = result.stdout.splitlines()
    if result.returncode or len(lines) != len(predictions):
        cause = (result.stderr or result.stdout).strip().partition("\n")[0]
        raise DqgError(f"METEOR failed: Java ended with status {result.returncode}: {cause}")
    return np.loadtxt(lines, ndmin=2)


def _corpus_meteor(sums: np.ndarray) -> float:
    if not sums[MATCHED].all():
        return 0.0
    content, function = (MATCHER_WEIGHTS @ sums[MATCHES].reshape(4, 4)).reshape(2, 2)
    length = DELTA * (sums[WORDS] - sums[FUNCTION_WORDS]) + (1 - DELTA) * sums[FUNCTION_WORDS]
    precision, recall = (DELTA * content + (1 - DELTA) * function) / length
    f_mean = precision * recall / (ALPHA * precision + (1 - ALPHA) * recall)
    fragmentation = sums[CHUNKS] / sums[MATCHED].mean()
    return 100 * f_mean * (1 - GAMMA * fragmentation**BETA)
