"""Integrated gradients on the words, beside Captum's with as many steps at its best batch size."""

from functools import partial

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.goals import QuestionGoal, given_questions
from dqg.analysis.reruns import Reruns
from dqg.analysis.word_targets import STEPS, WordTargets, integrated_gradients
from experiments.speed.captum_peer import CaptumPeer
from experiments.speed.clock import best_seconds
from experiments.speed.results import Row, at_least
from experiments.speed.workload import Workload

EXAMPLES, TARGET = 3, 1
BATCH_SIZES = (STEPS // 4, STEPS // 2, STEPS)


def time_words(work: Workload) -> Row:
    """Both explain the gold questions, since an untrained model's own have no usual length."""
    frozen, targets = work.model().frozen(), []
    for batch in frozen.batches(fixed_subset(work.store, EXAMPLES), 1):
        goal = QuestionGoal.of(given_questions(frozen, batch), frozen.device)
        targets.append(WordTargets(Reruns(frozen, batch), goal))
    peers = [CaptumPeer(each) for each in targets]

    def run_ours() -> list:
        return [integrated_gradients(each) for each in targets]

    def run_captum(batch_size: int) -> list:
        return [peer.integrated_gradients(STEPS, batch_size) for peer in peers]

    pairs = zip(run_ours(), run_captum(STEPS), strict=True)  # This warms both sides up, too.
    difference = max(float((one - other).abs().max() / other.abs().max()) for one, other in pairs)
    by_size = [partial(run_captum, size) for size in BATCH_SIZES]
    ours, *theirs = best_seconds(run_ours, *by_size, repeats=work.repeats)
    fastest, batch_size = min(zip(theirs, BATCH_SIZES, strict=True))
    return at_least(
        TARGET,
        "words",
        fastest / ours,
        "times Captum's rate",
        examples_per_second=len(targets) / ours,
        peer_examples_per_second=len(targets) / fastest,
        peer_batch_size=batch_size,
        steps=STEPS,
        largest_relative_difference=difference,
    )
