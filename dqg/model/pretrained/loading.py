"""Getting a transformers model: from the Hub or a folder once, and from a run's record after."""

import json
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

import torch
from torch import nn

from dqg.data.vocabulary import Pretrained
from dqg.errors import DqgError
from dqg.model.kernels import Linear
from dqg.model.pretrained.attention import register_attention

FamilyName = Literal["t5", "bart"]


class Family(NamedTuple):
    """What transformers calls things."""

    model: str
    dropouts: tuple[str, ...]


FAMILIES: dict[FamilyName, Family] = {
    "t5": Family("T5ForConditionalGeneration", ("dropout_rate",)),
    "bart": Family(
        "BartForConditionalGeneration",
        ("dropout", "attention_dropout", "activation_dropout"),
    ),
}
# T5 was trained on 512 subwords, but its positions are relative, so it can read more. A few of
# HotpotQA's examples need that. The limit is there because memory grows with the square.
T5_LIMIT = 1024


def require_transformers() -> None:
    if find_spec("transformers") is None:
        raise DqgError("T5 and BART need the transformers extra: pip install 'dqg[transformers]'")


def download(family: FamilyName, name: str, limit: int | None) -> tuple[Pretrained, Any]:
    """The record that a run keeps, and the model with its weights."""
    require_transformers()
    from transformers import AutoConfig, AutoTokenizer, logging

    logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type != family:
            raise DqgError(f"backbone.name={name} is a {config.model_type} model, not {family}")
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, loading = _model_class(family).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DqgError(f"backbone.name={name} cannot be loaded: {cause}") from error
    if missing := sorted(loading["missing_keys"]):  # transformers would make them random.
        raise DqgError(f"backbone.name={name} lacks weights, such as {missing[0]}")
    # Without its files, transformers makes up a tokeniser of special tokens alone.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise DqgError(f"backbone.name={name} has no tokeniser that gives character offsets")
    if family == "bart":
        own_limit = config.max_position_embeddings
    else:
        own_limit = max(T5_LIMIT, getattr(config, "n_positions", 0))
    if family == "bart" and limit and limit > own_limit:
        raise DqgError(f"backbone.max_input={limit}: {name} has only {own_limit} positions")
    # Private keys such as `_name_or_path` would give the user's folders away in a checkpoint.
    architecture = {key: value for key, value in model.config.to_dict().items() if key[0] != "_"}
    record = Pretrained(
        architecture=json.dumps(architecture),
        tied=model.get_output_embeddings().weight is model.get_input_embeddings().weight,
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        limit=limit or own_limit,
    )
    return record, model


def rebuild(family: FamilyName, record: Pretrained, dropout: float | None) -> Any:
    """The model, with weights still to be loaded. Nothing is read from the Hub."""
    require_transformers()
    from transformers.initialization import no_init_weights

    model_class = _model_class(family)
    config, stored = model_class.config_class(), json.loads(record.architecture)
    # Other keys can name code to download, and a checkpoint may come from anyone.
    known = config.to_dict().keys() | {"decoder_start_token_id"}
    config.update({key: stored[key] for key in known & stored.keys() if key[0] != "_"})
    if dropout is not None:
        config.update(dict.fromkeys(FAMILIES[family].dropouts, dropout))
    config.encoder_layerdrop = config.decoder_layerdrop = 0.0  # DDP needs every gradient.
    config._attn_implementation = register_attention()
    with no_init_weights():
        model = model_class(config)
    model.set_input_embeddings(shared := model.get_input_embeddings())  # for both halves
    if record.tied:  # T5 1.1's config says that it is, whatever its weights say.
        model.get_output_embeddings().weight = shared.weight
    speed_up(model)
    return model


def speed_up(model: nn.Module) -> None:
    """Have its linear layers multiply as dqg's own do."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear


def _model_class(family: FamilyName) -> Any:
    import transformers

    return getattr(transformers, FAMILIES[family].model)
