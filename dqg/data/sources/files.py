"""Sources on the local disk: the user's own files, and the bundled sample."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from dqg.data.readers import ReadOptions
from dqg.data.sources.source import Source
from dqg.data.sources.splitting import Split
from dqg.errors import DqgError

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"

Share = Annotated[float, Field(gt=0, lt=0.5)]


class Files(Source):
    """Files in any format. The settings are described in conf/data/files.yaml."""

    train: Path | str | None = None
    valid: Path | str | None = None
    test: Path | str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    valid_share: Share = 0.1
    test_share: Share = 0.1
    split_seed: int = 0

    def model_post_init(self, _: Any) -> None:
        if not (self.train or self.valid or self.test):
            raise DqgError("data=files needs a file: set data.train, data.valid or data.test")
        self._options()  # refuses a misspelt column now rather than at the first read

    def has(self, split: Split) -> bool:
        return bool(getattr(self, split)) or split in self._held_out()

    def _paths(self, split: Split) -> list[Path]:
        return [Path(getattr(self, split)).expanduser()]

    def _options(self) -> ReadOptions:
        return ReadOptions(self.context, self.columns)

    def _held_out(self) -> dict[Split, float]:
        if self.valid or not self.train:
            return {}
        if self.test:
            return {"valid": self.valid_share}
        return {"valid": self.valid_share, "test": self.test_share}

    def _split_seed(self) -> int:
        return self.split_seed


class Sample(Source):
    """The small synthetic set that comes with dqg."""

    def has(self, split: Split) -> bool:
        return True

    def _paths(self, split: Split) -> list[Path]:
        return [SAMPLE_FOLDER / f"{split}.jsonl"]
