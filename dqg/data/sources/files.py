"""Sources on the local disk: the user's own files, and the bundled sample."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from dqg.data.readers import ReadOptions
from dqg.data.readers.arrow_files import dataset_splits
from dqg.data.sources.source import Source
from dqg.data.sources.splitting import Split, SplitBy
from dqg.errors import DqgError

SAMPLE_FOLDER = Path(__file__).parents[1] / "sample"
# What a `DatasetDict` may call each split.
SPLIT_NAMES = {"train": ["train"], "valid": ["validation", "valid", "val", "dev"], "test": ["test"]}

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
    split_by: SplitBy = "passage"

    def model_post_init(self, _: Any) -> None:
        if not (self.train or self.valid or self.test):
            raise DqgError("data=files needs a file: set data.train, data.valid or data.test")
        self._options()  # refuses a misspelt column now rather than at the first read

    def has(self, split: Split) -> bool:
        return bool(self._own_path(split)) or self.is_drawn(split)

    def _own_path(self, split: Split) -> Path | None:
        """The split's file. A `DatasetDict` given as train brings its other splits along."""
        given = getattr(self, split)
        if not (name := given or self.train):
            return None
        path = Path(name).expanduser()
        folders = dataset_splits(path)
        named = [folders[each] for each in SPLIT_NAMES[split] if each in folders]
        if named and (given or len(folders) > 1):
            return named[0]
        return path if given else None

    def _paths(self, split: Split) -> list[Path]:
        path = self._own_path(split)
        if not (path and path.exists()):
            raise DqgError(f"{path}: no such file; say where it is with data.{split}=FILE")
        return [path]

    def _options(self) -> ReadOptions:
        return ReadOptions(self.context, self.columns)

    def _held_out(self) -> dict[Split, float]:
        if self._own_path("valid") or not self.train:
            return {}
        if self._own_path("test"):
            return {"valid": self.valid_share}
        return {"valid": self.valid_share, "test": self.test_share}

    def _draw_settings(self) -> tuple[int, SplitBy]:
        return self.split_seed, self.split_by


class Sample(Source):
    """The small synthetic set that comes with dqg."""

    def has(self, split: Split) -> bool:
        return True

    def _paths(self, split: Split) -> list[Path]:
        return [SAMPLE_FOLDER / f"{split}.jsonl"]
