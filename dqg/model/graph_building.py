"""From settings to a graph encoder."""

from dqg.config.components import check, instantiate
from dqg.config.settings import Settings
from dqg.data.vocabulary import Vocabulary
from dqg.model.attention import Attention
from dqg.model.graph_encoder import GraphEncoder, GraphLayer


def check_graph_layer(settings: Settings) -> None:
    if attention := settings.model.attention:
        check("model.attention", attention, Attention, ("size", "edge_labels", "dropout"))


def build_graph_encoder(settings: Settings, vocabulary: Vocabulary) -> GraphEncoder:
    nodes, model = settings.nodes, settings.model

    def attention() -> Attention:
        return instantiate(
            "model.attention",
            model.attention or {},
            Attention,
            size=nodes.size,
            edge_labels=len(vocabulary.edge_labels),
            dropout=nodes.attention_dropout,
        )

    layers = [GraphLayer(attention, nodes.size, nodes.dropout) for _ in range(model.layers)]
    return GraphEncoder(layers, nodes.size, nodes.feature_size, len(vocabulary.tags))
