"""Running the graph encoder for the targets of explanations alone.

The last layer has to update only the targets, the layer before it only their neighbours, and so
on. Fields list their nodes and edges nearest first, so each layer works on the start of each list.
The equations are the encoder's own: this only chooses the rows that they are applied to.
"""

from dataclasses import replace

from torch import Tensor

from dqg.analysis.fields import Ring
from dqg.data.graph_batch import Graphs
from dqg.model.graph_encoder import GraphEncoder, GraphLayer, both_directions
from dqg.model.intervention import Intervention


def encode_targets(
    encoder: GraphEncoder, nodes: Tensor, graphs: Graphs, change: Intervention, rings: list[Ring]
) -> Tensor:
    """The encoder's output for the nodes of the innermost ring."""
    targets = rings[0].nodes
    if encoder.traits.extra_hops != 0:  # Each layer may need nodes or edges of the outer rings.
        return encoder(nodes, graphs, change).states[:targets]
    states = first = encoder.first_states(nodes, graphs, change)
    for depth, layer in enumerate(encoder.layers):
        assert isinstance(layer, GraphLayer)
        ring, updated = rings[-depth - 1], rings[-depth - 2].nodes
        near = both_directions(*_within(ring, graphs, change), depth, first[: ring.nodes])
        read, _ = layer.read(states, *near)
        states = layer.update(states[:updated], read[:updated])
    return encoder.output(nodes[:targets], states)


def _within(ring: Ring, graphs: Graphs, change: Intervention) -> tuple[Graphs, Intervention]:
    near = Graphs(
        features=graphs.features[: ring.nodes],
        edge_index=graphs.edge_index[:, : ring.edges],
        edge_label=graphs.edge_label[: ring.edges],
    )
    if change.edge_weight is not None:
        change = replace(change, edge_weight=change.edge_weight[: ring.edges])
    return near, change
