"""From settings to a network."""

from torch import Tensor

from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.inference.components import check, instantiate
from dqg.inference.settings import Settings
from dqg.model.attention import Attention
from dqg.model.backbone import Backbone
from dqg.model.graph_encoder import GraphEncoder, GraphLayer
from dqg.model.linear import Linear
from dqg.model.network import Network
from dqg.model.pooling import NodePooling
from dqg.model.pretrained import PretrainedBackbone
from dqg.model.pretrained.loading import require_transformers

GIVEN_TO_BACKBONE = ("vocabulary", "node_size", "generates")


def check_network(settings: Settings) -> None:
    """Refuse now what `assemble` would, as its vocabulary can take minutes to build."""
    backbone, _ = check("backbone", settings.backbone, Backbone, GIVEN_TO_BACKBONE)
    if issubclass(backbone, PretrainedBackbone):
        _check_pretrained(settings)
    if attention := settings.model.attention:
        check("model.attention", attention, Attention, ("size", "edge_labels", "dropout"))


def _check_pretrained(settings: Settings) -> None:
    require_transformers()
    backbone = settings.backbone
    if settings.vectors:
        raise DqgError("nothing reads the setting 'vectors' with T5 or BART")
    if backbone["selector_bias"] and settings.task == "generation":
        raise DqgError("backbone.selector_bias needs a selector, which task=generation lacks")
    adds_weights = settings.model.layers or settings.selects or backbone["word_features"]
    if backbone["frozen"] and not adds_weights:
        raise DqgError("backbone.frozen leaves model=no_graph task=generation nothing to train")


def download(settings: Settings, vocabulary: Vocabulary) -> tuple[Vocabulary, dict[str, Tensor]]:
    """What a pretrained backbone adds to the vocabulary, and its weights."""
    backbone, its_settings = check("backbone", settings.backbone, Backbone, GIVEN_TO_BACKBONE)
    return backbone.download(vocabulary, its_settings)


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
        Linear(nodes.size, 1) if settings.selects else None,
        settings.generates,
    )
