"""Failures whose message is written for the user."""


class CudamendError(Exception):
    """An action failed."""


class InputError(CudamendError):
    """An argument or a file cannot be used. Nothing was changed."""


class NewerFormatError(InputError):
    """A newer cudamend wrote the file, which must be left as it is."""


class ConflictError(CudamendError):
    """Someone else changed a value that cudamend was about to write."""


class CancelledError(CudamendError):
    """The user stopped the work."""
