"""HotpotQA (Yang et al. 2018) from the Hugging Face Hub."""

from collections.abc import Iterator
from pathlib import Path

from dqg.data.readers import BadRecord, Notice
from dqg.data.sources.source import Source
from dqg.data.sources.splitting import Split, SplitBy
from dqg.errors import DqgError
from dqg.graphs.example import Example

REPOSITORY = "hotpotqa/hotpot_qa"
REVISION = "1908d6afbbead072334abe2965f91bd2709910ab"
FILES = {
    "train": [f"distractor/train-0000{shard}-of-00002.parquet" for shard in (0, 1)],
    # The official test set has no answers, so the development set takes its place.
    "test": ["distractor/validation-00000-of-00001.parquet"],
}
# The development rows that dqg's defaults were tuned on.
VALID_IDS = Path(__file__).with_name("hotpotqa_valid_ids.txt")
VALID_SHARE = 0.05  # of the training set, when the whole development set is the test split


class HotpotQA(Source):
    """The settings are described in conf/data/hotpotqa.yaml."""

    full_dev: bool = False
    split_by: SplitBy = "passage"

    def has(self, split: Split) -> bool:
        return True

    def _paths(self, split: Split) -> list[Path]:
        return [_download(name) for name in FILES["train" if split == "train" else "test"]]

    def _held_out(self) -> dict[Split, float]:
        return {"valid": VALID_SHARE} if self.full_dev else {}

    def _draw_settings(self) -> tuple[int, SplitBy]:
        return 0, self.split_by

    def _selection(self, split: Split) -> object:
        return super()._selection(split) if self.full_dev else split

    def _items(self, split: Split) -> Iterator[Example | BadRecord | Notice]:
        items = super()._items(split)
        if self.full_dev or split == "train":
            return items
        valid_ids = set(VALID_IDS.read_text("utf-8").split())
        return (item for item in items if (item.id in valid_ids) == (split == "valid"))


def _download(name: str) -> Path:
    """The file in the Hub's cache. At a pinned revision a cached file needs no network."""
    from huggingface_hub import hf_hub_download  # slow to import

    try:
        return Path(hf_hub_download(REPOSITORY, name, repo_type="dataset", revision=REVISION))
    except Exception as error:  # the types differ with the version and its HTTP library
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DqgError(
            f"could not download {name} of {REPOSITORY} from the Hugging Face Hub ({reason}); "
            "data=files reads a copy that you have"
        ) from error
