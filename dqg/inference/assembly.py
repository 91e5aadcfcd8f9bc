"""From settings to a network."""

from torch import nn

from dqg.data.vocabulary import Vocabulary
from dqg.inference.components import check, instantiate
from dqg.inference.settings import Settings
from dqg.model.attention import Attention
from dqg.model.backbone import Backbone
from dqg.model.graph_encoder import GraphEncoder, GraphLayer
from dqg.model.network import Network
from dqg.model.pooling import NodePooling


def check_network(settings: Settings) -> None:
    """Refuse now what `assemble` would, as its vocabulary can take minutes to build."""
    check("backbone", settings.backbone, Backbone, ("vocabulary", "node_size", "generates"))
    if attention := settings.model.attention:
        check("model.attention", attention, Attention, ("size", "edge_labels", "dropout"))


def assemble(settings: Settings, vocabulary: Vocabulary) -> Network:
    nodes, model = settings.nodes, settings.model
    backbone = instantiate(
        "backbone",
        settings.backbone,
        Backbone,
        vocabulary=vocabulary,
        node_size=nodes.size if model.layers else 0,
        generates=settings.generates,
    )
    if not (model.layers or settings.selects):
        return Network(backbone, None, None, None, generates=True)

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
    return Network(
        backbone,
        NodePooling(backbone.word_size, nodes.pooling_size, nodes.size),
        GraphEncoder(layers, nodes.size, nodes.feature_size, len(vocabulary.tags)),
        nn.Linear(nodes.size, 1) if settings.selects else None,
        settings.generates,
    )
