"""The study's arms. Each is one sweep over the seeds; those that answer most come first."""

SELECTION = "task=selection analysis=off"
GENERATION = "task=joint analysis=off"

# Only the final tables are read, and their intervals come from the seeds, not from resamples.
_ANALYSED = (
    "task=selection analysis=full analysis.seed=${seed} analysis.resamples=40 "
    "analysis.epoch_probe_examples=1 analysis.epoch_explain_examples=1 analysis.explainer=random "
    "analysis.check_examples=0 analysis.pictures=0 analysis.words=false analysis.extreme_examples=0"
)
PROBED = (
    f"{_ANALYSED} analysis.explain_examples=1 analysis.explainers=[random] "
    "analysis.stand_in_examples=0"
)
EXPLAINED = f"{_ANALYSED} analysis.explain_examples=100"  # as many as the paper explains

ARMS = {
    "parsed-question": EXPLAINED,
    "parsed-released": f"{EXPLAINED} labels=released",
    "edges-none": f"{SELECTION} edges=none",
    "heads-4": f"{SELECTION} model=multihead heads=4",
    "heads-8": f"{SELECTION} model=multihead heads=8",
    "complement-released": f"{PROBED} edges=complement labels=released",
    "complement-question": f"{PROBED} edges=complement",
    "edges-shuffled": f"{SELECTION} edges=shuffled",
    "no-graph": f"{SELECTION} model=no_graph",
    "no-relations": f"{SELECTION} model=ggnn",
    "heads-1": f"{SELECTION} model=multihead heads=1",
    "edges-full": f"{SELECTION} edges=full",
    "joint": GENERATION,
    "generation-only": "task=generation analysis=off",
    "joint-roles": f"{GENERATION} graph=srl",
    "joint-heads-4": f"{GENERATION} model=multihead heads=4",
    "joint-heads-8": f"{GENERATION} model=multihead heads=8",
    "joint-no-graph": f"{GENERATION} model=no_graph",
    "joint-no-relations": f"{GENERATION} model=ggnn",
}

ORIGINAL = "parsed-question"
EXPLAINED_ARMS = (ORIGINAL, "parsed-released")
# The last has the mask and the labels of SG-DQG, whose model the paper probes.
PROBED_ARMS = (*EXPLAINED_ARMS, "complement-question", "complement-released")
