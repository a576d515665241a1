"""Hydra's record of how a job ended."""

import io
from contextlib import redirect_stderr

from hydra.core.utils import JobReturn, JobStatus


def failed(error: BaseException) -> JobReturn:
    returned = JobReturn(status=JobStatus.FAILED)
    returned.return_value = error
    return returned


def value_of(returned: JobReturn) -> object:
    """What the job returned or raised. Hydra would print a line and raise it again."""
    try:
        with redirect_stderr(io.StringIO()):
            return returned.return_value
    except Exception as error:
        return error
