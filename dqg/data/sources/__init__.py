"""Where the training, validation and test examples come from: the config group `data`."""

from dqg.data.sources.files import Files, Sample
from dqg.data.sources.hotpotqa import HotpotQA
from dqg.data.sources.source import Source
from dqg.data.sources.splitting import Split

__all__ = ["Files", "HotpotQA", "Sample", "Source", "Split"]
