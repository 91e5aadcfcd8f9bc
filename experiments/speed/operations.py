"""The floating-point operations in the equations of `model=original`.

Only matrix products count, and only on real tokens and nodes. So padding, the optimiser and all
elementwise work are overhead, as is multiplying a node by the matrix of a type that it hasn't.
"""

import pyarrow as pa

from dqg.api import Model
from dqg.data.graph_batch import FEATURES
from dqg.data.rows import lengths

PER_WEIGHT = 2  # a multiplication and an addition
PASSES = 3  # forward, then the gradients of the inputs and of the weights
GRU_GATES = 3


def training_operations(model: Model, rows: pa.RecordBatch) -> float:
    """The mean per example."""
    products = _encoding(model, rows)
    if model.settings.generates:
        steps = lengths(rows["question_tokens"]) + 1
        products += sum(
            _decoding(model, *sizes) for sizes in zip(lengths(rows["tokens"]), steps, strict=True)
        )
    return float(PASSES * PER_WEIGHT * products / len(rows))


def search_operations(model: Model, rows: pa.RecordBatch) -> float:
    """The mean per example, if every beam runs to the greatest length."""
    search = model.settings.search
    steps = 1 + search.beams * search.max_length  # The first step has a single hypothesis.
    decoding = sum(_decoding(model, words, steps) for words in lengths(rows["tokens"]))
    return float(PER_WEIGHT * (_encoding(model, rows) + decoding) / len(rows))


def _encoding(model: Model, rows: pa.RecordBatch) -> int:
    """Multiplications, from the words of all rows to their nodes' logits."""
    backbone, nodes = model.settings.backbone, model.settings.nodes
    word, node = backbone["encoder_size"], nodes.size
    per_word = GRU_GATES * word * (backbone["embedding_size"] + word // 2)  # both directions
    per_member = (word + 1) * nodes.pooling_size
    per_direction = node * node + 2 * node  # the message, and its score
    per_layer = 2 * per_direction + GRU_GATES * node * 3 * node
    per_node = (
        word * node  # from the pooled words
        + (node + len(FEATURES) * nodes.feature_size) * node
        + model.settings.model.layers * per_layer
        + 2 * node * node  # the output gate
        + node  # the selector
    )
    members = lengths(rows["nodes"].flatten().field("tokens"))
    return (
        per_word * lengths(rows["tokens"]).sum()
        + word * nodes.pooling_size * len(rows)
        + per_member * members.sum()
        + per_node * len(members)
    )


def _decoding(model: Model, words: int, steps: int) -> int:
    """Multiplications, for one example."""
    backbone = model.settings.backbone
    embedding, word = backbone["embedding_size"], backbone["encoder_size"]
    hidden, attention = backbone["decoder_size"], backbone["attention_size"]
    memory = word + model.settings.nodes.size
    inputs = embedding + memory + hidden
    once = (word + embedding) * hidden + words * memory * attention  # the first state, the keys
    per_step = (
        GRU_GATES * hidden * inputs
        + hidden * attention
        + words * (2 * attention + memory)  # coverage, scores and the context
        + inputs * (hidden + 1)  # the maxout and the copy gate
        + hidden // 2 * model.vocabulary.target_size
    )
    return once + steps * per_step
