"""Run by test_devices.py, once alone and once per rank: saves each config's gradients."""

import json
import sys
from pathlib import Path

import torch
from hydra import compose, initialize_config_dir
from pytorch_lightning import Callback

from dqg.cli.composing import CONF, resolve
from dqg.config.settings import Settings
from dqg.data.store import GraphStore
from dqg.training.data import GraphData
from dqg.training.module import QuestionModule
from dqg.training.start import starting_model
from dqg.training.trainer import make_trainer


class Watch(Callback):
    def __init__(self):
        self.gradients = []

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.gradients.append({n: w.grad.to_dense().clone() for n, w in module.named_parameters()})
        optimizer.zero_grad()  # The weights stay put, so that every step can be compared.


def observe(overrides, stores, devices):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        settings = Settings.check(resolve(compose("config", overrides)))
    torch.manual_seed(0)
    model, watch = starting_model(settings, stores["train"]), Watch()
    options = settings.trainer | {"devices": devices, "strategy": "ddp" if devices > 1 else "auto"}
    trainer = make_trainer(options, logger=False, callbacks=[watch])
    module = QuestionModule(model)
    trainer.fit(module, GraphData(model, stores))
    figures = {name: float(value) for name, value in trainer.callback_metrics.items()}
    return {"gradients": watch.gradients, "figures": figures, "predictions": module.predictions}


if __name__ == "__main__":
    configs, files, devices, output = json.loads(sys.argv[1])
    torch.set_num_threads(1)
    stores = [{split: GraphStore(Path(path)) for split, path in each.items()} for each in files]
    cases = zip(configs, stores, strict=True)
    torch.save([observe(*case, devices) for case in cases], output)
