"""The study's arms. Each is one sweep over the seeds; those that answer most come first."""

SELECTION = "task=selection analysis=off"
GENERATION = "task=joint analysis=off"
# Figures 3 and 4 show these arms' valid scores by epoch.
CURVED = "trainer.check_val_every_n_epoch=1"

# Only the final tables are read, so the analysis after each epoch is left out.
_ANALYSED = (
    "task=selection analysis=full ~callbacks.probing ~callbacks.explaining analysis.seed=${seed} "
    "analysis.resamples=100 analysis.keep_resamples=true analysis.explainer=random "
    "analysis.check_examples=0 analysis.pictures=0 analysis.words=false analysis.extreme_examples=0"
)
PROBED = (
    f"{_ANALYSED} analysis.explain_examples=1 analysis.explainers=[random] "
    "analysis.stand_in_examples=0"
)
EXPLAINED = f"{_ANALYSED} analysis.explain_examples=100"  # as many as the paper explains

ARMS = {
    "parsed-question": f"{EXPLAINED} {CURVED}",
    "parsed-released": f"{EXPLAINED} labels=released",
    "edges-none": f"{SELECTION} edges=none",
    "heads-4": f"{SELECTION} model=multihead heads=4 {CURVED}",
    "heads-8": f"{SELECTION} model=multihead heads=8 {CURVED}",
    "complement-released": f"{PROBED} edges=complement labels=released",
    "complement-question": f"{PROBED} edges=complement",
    "edges-shuffled": f"{SELECTION} edges=shuffled",
    "no-graph": f"{SELECTION} model=no_graph",
    "no-relations": f"{SELECTION} model=ggnn",
    "heads-1": f"{SELECTION} model=multihead heads=1",
    "edges-full": f"{SELECTION} edges=full",
    "gatv2": f"{SELECTION} model=gatv2",
    "rgcn": f"{SELECTION} model=rgcn",
    "joint": GENERATION,
    "generation-only": "task=generation analysis=off",
    "joint-roles": f"{GENERATION} graph=srl",
    "joint-heads-4": f"{GENERATION} model=multihead heads=4",
    "joint-heads-8": f"{GENERATION} model=multihead heads=8",
    "joint-no-graph": f"{GENERATION} model=no_graph",
    "joint-no-relations": f"{GENERATION} model=ggnn",
}

# The main comparison once more, with dqg's default model in place of the papers'.
REPEATS = {
    "default": GENERATION,
    "default-heads-8": f"{GENERATION} model=multihead heads=8",
    "default-edges-none": f"{GENERATION} edges=none",
}
REPEAT_SEEDS = 3
EVERY_ARM = ARMS | REPEATS

ORIGINAL = "parsed-question"
EXPLAINED_ARMS = (ORIGINAL, "parsed-released")
# The last has the mask and the labels of SG-DQG, whose model the paper probes.
PROBED_ARMS = (*EXPLAINED_ARMS, "complement-question", "complement-released")


def seeds_of(arm: str, seeds: int) -> int:
    return min(seeds, REPEAT_SEEDS) if arm in REPEATS else seeds
