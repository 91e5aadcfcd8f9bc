"""A copy of a run's curves and results in Weights & Biases, which can never end the run."""

import logging
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from dqg.errors import DqgError
from dqg.runs.names import CURVES
from dqg.training import wandb_results as results
from dqg.training.loggers import RunInfo, read_curves

if TYPE_CHECKING:
    from wandb import Run

log = logging.getLogger(__name__)

QUIET = {"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}
SETTINGS: dict[str, Any] = {
    "reinit": "create_new",  # Never the run of an earlier job that could not finish.
    "console": "off",
    "disable_git": True,
    "save_code": False,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
    "finish_timeout": 600,  # Otherwise a lost connection would hold up the rest of a sweep.
}


class WandbLogger(Logger):
    """Lightning's own would prompt for a login, end the run at any failure of W&B, and keep
    files in the home folder. This one imports `wandb` on first use, once its variables are set."""

    def __init__(
        self,
        run: RunInfo,
        project: str = "dqg",
        entity: str | None = None,
        tags: Sequence[str] = (),
        mode: str | None = None,
    ) -> None:
        super().__init__()
        if mode not in (None, "online", "offline", "disabled"):
            raise DqgError(f"logger.mode={mode}: use online, offline or disabled")
        self.run = run
        self.project, self.entity, self.mode = project, entity, mode
        self.tags = [tags] if isinstance(tags, str) else [str(tag) for tag in tags]
        self._started = self._warned = False
        self._wandb_run: Run | None = None
        self._cleanup = ExitStack()

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def version(self) -> str:
        return self.run.id

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """W&B is given the config as its run starts."""

    @rank_zero_only
    def save(self) -> None:
        """Lightning calls this before the first step, so a missing login is reported at once."""
        self._start()

    @rank_zero_only
    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        if wandb_run := self._start():
            with self._tolerating("log"):
                # As a value: W&B's own step must rise, and a resumed run repeats some.
                wandb_run.log({**metrics, results.STEP: step})

    @rank_zero_only
    def close(self, succeeded: bool) -> None:
        """Called once, after the run has written all that it will."""
        if not (succeeded or self._started):  # The folder may be another run's.
            return
        with self._tolerating("finish"), self._cleanup:
            if wandb_run := self._start():
                with self._tolerating("log the results"):
                    self._log_results(wandb_run)
                wandb_run.finish(exit_code=0 if succeeded else 1)
        self._wandb_run = None

    def _start(self) -> "Run | None":
        """The W&B run, or None if it could not start or is closed."""
        if not self._started:
            self._started = True
            with self._tolerating("start"):
                self._wandb_run = self._open()
        return self._wandb_run

    def _open(self) -> "Run":
        folder = self.run.folder.resolve()
        files = folder / "wandb"
        # W&B would stage and cache tables in the home folder.
        stores = {"WANDB_DATA_DIR": str(files / "data"), "WANDB_CACHE_DIR": str(files / "cache")}
        self._cleanup.enter_context(_environment(QUIET | stores))
        import wandb

        self._cleanup.callback(_stop_service)
        mode: Any = self.mode or wandb.setup().settings.mode
        if mode == "online" and not wandb.login(prompt=False, verify=False):
            mode = "offline"
        wandb_run = wandb.init(
            project=self.project,
            entity=self.entity,
            tags=self.tags or None,
            id=self.run.id,
            name=self.run.name or None,
            group=self.run.group,
            config=self.run.config,
            resume="allow",
            mode=mode,
            dir=folder,
            settings=wandb.Settings(**SETTINGS),
        )
        wandb_run.define_metric("*", step_metric=results.STEP)
        if wandb_run.offline:
            attempts = f"{shlex.quote(str(files))}/offline-run-*"
            log.info(f"W&B is offline. To upload this run: wandb login && wandb sync {attempts}")
            # W&B buffers its file, so an attempt that was killed may have left it no curves.
            for row in read_curves(self.run.folder / CURVES):
                wandb_run.log({key: float(cell) for key, cell in row.items()})
        elif not wandb_run.disabled:
            log.info(f"W&B run: {wandb_run.url}")
        return wandb_run

    def _log_results(self, wandb_run: "Run") -> None:
        import wandb

        folder = self.run.folder
        # After the curves, so that the best checkpoint's scores replace the last epoch's.
        wandb_run.summary.update(results.read_summary(folder))
        media: dict[str, Any] = {}
        for key, path in results.find_tables(folder).items():
            with self._tolerating(f"log {path}"):
                media[key] = wandb.Table(dataframe=results.read_cells(path))
        if pictures := results.find_pictures(folder):
            media[results.PICTURES] = [wandb.Image(path, caption=path.stem) for path in pictures]
        if len(questions := results.sample_questions(folder)):
            media[results.QUESTIONS] = wandb.Table(dataframe=questions)
        if media:
            wandb_run.log(media)

    @contextmanager
    def _tolerating(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._warned:
                reason = " ".join(str(error).split()) or type(error).__name__
                log.warning(f"W&B failed to {action}; the run's own files are unaffected: {reason}")
            self._warned = True


def _stop_service() -> None:
    """W&B's background process keeps the folders it started with, so each run needs its own."""
    import wandb

    try:
        wandb.teardown()
    except SystemExit as stopped:  # W&B would exit with that process's status.
        raise RuntimeError(f"its service ended with status {stopped.code}") from None


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(earlier)
