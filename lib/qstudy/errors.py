"""Errors that a user can act on. Jobs print them as one message, without a traceback."""


class QStudyError(ValueError):
    """Bad input or an impossible request."""


class TraceError(QStudyError):
    """A circuit that cannot be written as a gate list."""

    def __init__(self, message: str, line: tuple[str, int] | None = None) -> None:
        super().__init__(message)
        self.line = line  # the user's file and line, where the traceback does not show them


class TooLargeError(QStudyError):
    """A request past one of the stated limits of size."""


class ChangedFileError(QStudyError):
    """A saved model is built by a user's file that is gone, or is not as it was in training."""

    def __init__(self, message: str, file: str = "") -> None:
        super().__init__(message)
        self.file = file


class DataNotice(UserWarning):
    """Something in the data was handled that its owner should know of."""


class FallbackNotice(UserWarning):
    """`qstudy.TorchLayer` runs a circuit on the QNode's own device."""
