"""HotpotQA (Yang et al. 2018) from the Hugging Face Hub."""

from pathlib import Path

from dqg.data.sources.source import Source
from dqg.data.sources.splitting import Split
from dqg.errors import DqgError

REPOSITORY = "hotpotqa/hotpot_qa"
REVISION = "1908d6afbbead072334abe2965f91bd2709910ab"
FILES = {
    "train": [f"distractor/train-0000{shard}-of-00002.parquet" for shard in (0, 1)],
    # The official test set has no answers, so the development set takes its place.
    "test": ["distractor/validation-00000-of-00001.parquet"],
}
VALID_SHARE = 0.05


class HotpotQA(Source):
    def has(self, split: Split) -> bool:
        return True

    def _paths(self, split: Split) -> list[Path]:
        return [_download(name) for name in FILES[split]]

    def _held_out(self) -> dict[Split, float]:
        return {"valid": VALID_SHARE}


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
