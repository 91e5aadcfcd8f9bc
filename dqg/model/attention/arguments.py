"""Making a torch-geometric convolution from its settings and the sizes that dqg knows."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import EdgeConv, GINConv, GINEConv, MessagePassing, NNConv

from dqg.config.components import instantiate
from dqg.config.graph_model import NodeSettings
from dqg.config.section import Component
from dqg.errors import DqgError
from dqg.graphs.graph import NODE_TYPES
from dqg.model.attention.convolution import INPUTS, Convolution

SECTION = "model.attention"
SIZE_NAMES = ("in_channels", "channels", "size")
LABEL_COUNT_NAMES = ("num_relations", "num_edge_types", "edge_labels")
LABEL_SIZE_NAMES = ("edge_dim", "in_edge_channels", "dim")
# The settings that no convolution may have, with the value that is harmless, and the reason.
REFUSED = {
    "cached": (False, "it would reuse the first batch's graph for all the others"),
    "flow": ("source_to_target", "dqg runs each layer along the edges and against them"),
}

Parameters = Mapping[str, inspect.Parameter]


def is_convolution(chosen: object) -> bool:
    """Whether this is a convolution of torch-geometric's, or someone else's `MessagePassing`.

    A checkpoint can name torch-geometric's without being trusted, so its other classes don't count.
    """
    if not isinstance(chosen, type) or chosen is MessagePassing:
        return False
    if chosen.__module__.startswith("torch_geometric."):
        in_conv = chosen.__module__.startswith("torch_geometric.nn.conv.")
        return in_conv and issubclass(chosen, nn.Module)
    return issubclass(chosen, MessagePassing)


def make_convolution(
    chosen: type[nn.Module], component: Component, nodes: NodeSettings, edge_labels: int
) -> Convolution:
    """`component` has the `_target_` of `chosen`, and its arguments with nested classes built."""
    inputs, constructors = _inputs(chosen), _constructors(chosen)
    settings = dict(component)
    for key in settings.keys() - {"_target_"}:
        parameter = next((each[key] for each in constructors if key in each), None)
        if parameter is None:
            raise DqgError(f"nothing reads the setting '{SECTION}.{key}' with {chosen.__name__}")
        if parameter.annotation is Tensor:
            settings[key] = torch.tensor(settings[key])

    # A subclass may leave its sizes to the constructor that it passes its keywords to.
    sized = (each for each in constructors if each.keys() & {*SIZE_NAMES, "out_channels"})
    parameters = next(sized, constructors[0])
    counts = dict.fromkeys(SIZE_NAMES, nodes.size) | dict.fromkeys(LABEL_COUNT_NAMES, edge_labels)
    given = _among(parameters, counts | {"num_node_types": len(NODE_TYPES)})
    defaults, label_size = _label_arguments(chosen, parameters, inputs, settings, nodes)
    defaults["out_channels"] = _head_size(parameters, settings, nodes.size)
    if "nn" in parameters and "nn" not in settings:
        defaults |= _default_network(chosen, nodes.size, label_size or 0)
    settings = _among(parameters, defaults) | settings
    convolution = instantiate(SECTION, settings, nn.Module, **given)

    for name, (harmless, reason) in REFUSED.items():
        for part in convolution.modules():
            if (value := getattr(part, name, harmless)) != harmless:
                raise DqgError(f"{SECTION}: {chosen.__name__} cannot have {name}={value}: {reason}")
    return Convolution(nodes.size, edge_labels, convolution, label_size)


def _inputs(chosen: type[nn.Module]) -> Parameters:
    """The parameters of `forward` that follow the states."""
    inputs = dict(list(_named(chosen.forward).items())[1:])
    required = [name for name, parameter in inputs.items() if parameter.default is parameter.empty]
    if "edge_index" not in inputs or set(required) - {"edge_index", *INPUTS}:
        raise DqgError(
            f"{SECTION}: {chosen.__name__} needs ({', '.join(_named(chosen.forward))}), but dqg "
            f"calls a layer with the states and edge_index, and any of {', '.join(INPUTS)}"
        )
    return inputs


def _constructors(chosen: type) -> list[Parameters]:
    """The parameters of the class's constructor, and of those that it passes its keywords on to."""
    found = []
    for constructor in (vars(base).get("__init__") for base in chosen.__mro__):
        if constructor:
            found.append(_named(constructor))
            if not inspect.getfullargspec(constructor).varkw:
                break
    return found


def _named(method: Any) -> Parameters:
    """A method's parameters, without `self`, `*args` and `**kwargs`."""
    _, *parameters = inspect.signature(method).parameters.values()
    return {p.name: p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _among(parameters: Parameters, values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in parameters}


def _head_size(parameters: Parameters, settings: Component, size: int) -> int:
    """Heads that are concatenated share the width of a state."""
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    concat, heads = ((defaults | settings).get(name) for name in ("concat", "heads"))
    if heads is not None and not (isinstance(heads, int) and heads > 0):
        raise DqgError(f"{SECTION}.heads must be a whole number above 0")
    return -(-size // heads) if concat is True and heads else size


def _label_arguments(
    chosen: type,
    parameters: Parameters,
    inputs: Parameters,
    settings: Component,
    nodes: NodeSettings,
) -> tuple[dict[str, Any], int | None]:
    """The arguments that prepare a convolution for `edge_attr`, and the width of that, if any."""
    if "edge_attr" not in inputs:
        return {}, None
    name = next((name for name in LABEL_SIZE_NAMES if name in parameters), None)
    if name is None:
        return {}, nodes.feature_size if issubclass(chosen, NNConv) else nodes.size
    has_labels = "edge_type" in inputs and parameters[name].default is None
    width = settings.get(name, None if has_labels else nodes.feature_size)
    # By default a self-loop would get the mean of the node's labels, which no weight can scale.
    return {name: width, "fill_value": 0.0}, width


def _default_network(chosen: type, size: int, label_size: int) -> dict[str, nn.Module]:
    """The `nn` argument of the convolutions that cannot do without one."""
    if issubclass(chosen, NNConv):  # It makes a matrix of each edge's label.
        return {"nn": nn.Linear(label_size, size * size)}
    if issubclass(chosen, GINConv | GINEConv | EdgeConv):
        inputs = 2 * size if issubclass(chosen, EdgeConv) else size
        return {"nn": nn.Sequential(nn.Linear(inputs, size), nn.ReLU(), nn.Linear(size, size))}
    return {}
