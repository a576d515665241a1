"""The faults that a user can mend."""


class RecbenchError(Exception):
    """Bad input. Its message names the cause and the fix, and is shown with no traceback."""


class DivergedError(RecbenchError):
    """A model's loss or scores stopped being finite."""


class OutOfMemoryError(RecbenchError):
    """A job needs more memory than it can have. It might succeed with the machine to itself."""
