"""Run by test_devices.py as each of two ranks: saves each config's gradients and scores."""

import json
import sys

import torch
from pytorch_lightning import Callback, Trainer

from dqg.config.settings import Settings
from dqg.training import GraphDataModule, QuestionModule


class Watch(Callback):
    def __init__(self):
        self.gradients = []

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.gradients.append({n: w.grad.clone() for n, w in module.named_parameters()})
        optimizer.zero_grad()  # The weights stay put, so that every step can be compared.


def observe(settings, devices):
    """With a user's own Trainer, which would share out batches itself if it were let."""
    data, watch = GraphDataModule(settings), Watch()
    options = settings.trainer | {"devices": devices, "strategy": "ddp" if devices > 1 else "auto"}
    quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar"), False)
    trainer = Trainer(**options, **quiet, enable_model_summary=False, callbacks=[watch])
    module = QuestionModule(settings, data.vocabulary)
    trainer.fit(module, data)
    figures = {name: float(value) for name, value in trainer.callback_metrics.items()}
    figures.pop("train/grad_norm", None)  # Watch has taken the gradients away.
    return {"gradients": watch.gradients, "figures": figures, "predictions": module.predictions}


if __name__ == "__main__":
    configs, output = json.loads(sys.argv[1])
    torch.set_num_threads(1)
    torch.save([observe(Settings.check(config), devices=2) for config in configs], output)
