"""The errors that users see."""


class DqgError(Exception):
    """A fault in the user's input or settings. Commands print it as one line, with no traceback."""


class Diverged(DqgError):
    def __init__(self) -> None:
        super().__init__(
            "the loss is no longer finite, so training stopped and left its checkpoints as they "
            "were; try a lower optimizer.lr in a new folder"
        )
