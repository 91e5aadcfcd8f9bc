"""Tiny T5 and BART models with random weights, and tokenisers learnt on the bundled sample."""

import json
from itertools import islice
from pathlib import Path

import torch
import transformers

SAMPLE = Path(__file__).parents[1] / "dqg" / "data" / "sample" / "train.jsonl"
LIMIT = 256
SPECIAL = ("pad", "bos", "eos")


def save_tiny(family, folder, **changes):
    torch.manual_seed(0)
    tokenizer = _tokenizer(family)
    if family == "t5":
        config = transformers.T5Config(
            vocab_size=len(tokenizer) + 5,  # T5's table has rows that no token uses.
            **{"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2} | changes,
            decoder_start_token_id=0,
            n_positions=LIMIT,
        )
    else:
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
        config = transformers.BartConfig(
            vocab_size=len(tokenizer),
            **{f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in SPECIAL},
            decoder_start_token_id=tokenizer.eos_token_id,
            forced_eos_token_id=None,
            d_model=16,
            max_position_embeddings=LIMIT,
            init_std=0.3,  # enough for the question to depend on the passages
            **{f"{side}_{key}": sizes[key] for side in ("encoder", "decoder") for key in sizes},
        )
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _tokenizer(family):
    with SAMPLE.open(encoding="utf-8") as lines:
        records = [json.loads(line) for line in islice(lines, 200)]
    texts = [json.dumps(list(record.values())) + " 0123456789 é,.()" for record in records]
    if family == "bart":
        return transformers.RobertaTokenizer().train_new_from_iterator(texts, 700)
    # Unigram training is not repeatable, so the commoner words and all characters are listed.
    words = sorted({f"▁{word}" for text in texts[:40] for word in text.split() if word.isalpha()})
    pieces = [*words, *sorted({"▁", *"".join(texts)} - {" "})]
    specials = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>")]
    return transformers.T5Tokenizer([*specials, *((piece, -5.0) for piece in pieces)], extra_ids=2)
