"""From settings to a graph encoder."""

import traceback

import torch

from dqg.config.components import arguments_of, import_target, instantiate
from dqg.config.section import Component
from dqg.config.settings import Settings
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.attention import Attention
from dqg.model.attention.arguments import SECTION, is_convolution, make_convolution
from dqg.model.attention.trial import try_layer
from dqg.model.graph_encoder import GraphEncoder, GraphLayer

TRIAL_LABELS = 8  # The layer is tried before the vocabulary has counted the real edge labels.


def check_graph_layer(settings: Settings) -> None:
    """Refuse a layer that could not be built, or whose scores or probes would be wrong."""
    if not (component := settings.model.attention):
        return
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            traits = try_layer(build_attention(settings, TRIAL_LABELS))
    except (AssertionError, ImportError, RuntimeError, TypeError, ValueError) as error:
        if not _is_all_from_libraries(component):
            raise  # The class's author needs the traceback.
        reason = str(error) or f"`{traceback.extract_tb(error.__traceback__)[-1].line}` fails"
        target = component["_target_"]
        raise DqgError(f"{SECTION}: {target} cannot run with these settings: {reason}") from error
    if traits.why_unfit:
        raise DqgError(f"{SECTION}: {traits.why_unfit}")


def build_graph_encoder(settings: Settings, vocabulary: Vocabulary) -> GraphEncoder:
    nodes, labels = settings.nodes, len(vocabulary.edge_labels)
    layers = [
        GraphLayer(lambda: build_attention(settings, labels), nodes.size, nodes.dropout)
        for _ in range(settings.model.layers)
    ]
    return GraphEncoder(layers, nodes.size, nodes.feature_size, len(vocabulary.tags))


def build_attention(settings: Settings, edge_labels: int) -> Attention:
    """One direction of one layer: a subclass of `Attention`, or a convolution in its wrapper."""
    component, nodes = settings.model.attention or {}, settings.nodes
    target = component.get("_target_")
    chosen = import_target(SECTION, target)
    if isinstance(chosen, type) and issubclass(chosen, Attention):
        given = {"size": nodes.size, "edge_labels": edge_labels, "dropout": nodes.attention_dropout}
        return instantiate(SECTION, component, Attention, **given)
    if not is_convolution(chosen):
        raise DqgError(
            f"{SECTION}._target_={target} is not a subclass of Attention or a torch-geometric "
            "convolution"
        )
    component = {"_target_": target, **arguments_of(SECTION, component, torch.nn.Module)}
    return make_convolution(chosen, component, nodes, edge_labels)


def _is_all_from_libraries(component: Component) -> bool:
    """Whether the class and the classes among its arguments are torch's or torch-geometric's."""
    nested = (value for value in component.values() if isinstance(value, dict))
    target = str(component.get("_target_", "torch."))
    return target.startswith(("torch.", "torch_geometric.")) and all(
        map(_is_all_from_libraries, nested)
    )
