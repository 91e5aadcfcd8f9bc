"""From settings to a network."""

from torch import Tensor

from dqg.config.components import check, instantiate
from dqg.config.settings import Settings
from dqg.data.vocabulary import Vocabulary
from dqg.model.backbone import Backbone
from dqg.model.graph_building import build_graph_encoder, check_graph_layer
from dqg.model.kernels import Linear, use_kernels
from dqg.model.network import Network
from dqg.model.pooling import NodePooling
from dqg.model.pretrained import PretrainedBackbone
from dqg.model.pretrained.loading import require_transformers

GIVEN_TO_BACKBONE = ("vocabulary", "node_size", "generates")


def check_network(settings: Settings) -> None:
    """Refuse now what `build_network` would, as its vocabulary can take minutes to build."""
    backbone, its_settings = check("backbone", settings.backbone, Backbone, GIVEN_TO_BACKBONE)
    backbone.check_settings(its_settings)
    if issubclass(backbone, PretrainedBackbone):
        require_transformers()
    check_graph_layer(settings)


def download(settings: Settings, vocabulary: Vocabulary) -> tuple[Vocabulary, dict[str, Tensor]]:
    """What a pretrained backbone adds to the vocabulary, and its weights."""
    backbone, its_settings = check("backbone", settings.backbone, Backbone, GIVEN_TO_BACKBONE)
    return backbone.download(vocabulary, its_settings)


def build_network(settings: Settings, vocabulary: Vocabulary) -> Network:
    nodes, model = settings.nodes, settings.model
    backbone = instantiate(
        "backbone",
        settings.backbone,
        Backbone,
        vocabulary=vocabulary,
        node_size=nodes.size if model.layers else 0,
        generates=settings.generates,
    )
    if settings.follows_plans:
        backbone.add_plan_mark()
    has_nodes = model.layers or settings.selects
    network = Network(
        backbone,
        NodePooling(backbone.word_size, nodes.pooling_size, nodes.size) if has_nodes else None,
        build_graph_encoder(settings, vocabulary) if has_nodes else None,
        Linear(nodes.size, 1) if settings.selects else None,
        settings.generates,
        smoothing=settings.loss.label_smoothing > 0,
        follows_plans=settings.follows_plans,
    )
    use_kernels(network, settings.kernels)
    return network
