"""dqg's Lightning objects. `train.py` uses them just as your own script can."""

from dqg.training.analysis_callbacks import Explaining, Probing
from dqg.training.checkpoints import Checkpoints
from dqg.training.data import GraphDataModule
from dqg.training.module import QuestionModule
from dqg.training.progress_log import ProgressLog
from dqg.training.speed import Speed

__all__ = [
    "Checkpoints",
    "Explaining",
    "GraphDataModule",
    "Probing",
    "ProgressLog",
    "QuestionModule",
    "Speed",
]
