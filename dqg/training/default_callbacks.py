"""The callbacks that come with the module, unless the Trainer has the user's own for that job."""

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import (
    EarlyStopping,
    ModelCheckpoint,
    StochasticWeightAveraging,
    WeightAveraging,
)

from dqg.config.settings import Settings
from dqg.training.averaging import WeightAverage
from dqg.training.checkpoints import Checkpoints
from dqg.training.stopping import Patience, StopOnDivergence


def default_callbacks(settings: Settings, trainer: Trainer) -> list[Callback]:
    def lacks(*kinds: type) -> bool:
        return not any(isinstance(callback, kinds) for callback in trainer.callbacks)

    callbacks: list[Callback] = [StopOnDivergence()]
    if lacks(EarlyStopping):
        callbacks.append(Patience(settings.monitor, settings.patience))
    if settings.optimizer.average_decay and lacks(WeightAveraging, StochasticWeightAveraging):
        callbacks.append(WeightAverage(settings.optimizer.average_decay))
    # A Trainer that is given no ModelCheckpoint adds one that keeps the last epoch, not the best.
    if [vars(each) for each in trainer.checkpoint_callbacks] == [vars(ModelCheckpoint())]:
        callbacks.append(Checkpoints())
    return callbacks
