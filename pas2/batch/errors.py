"""The error that stops `pas2 batch`."""

from pas2_core.errors import PAS2Error


class BatchError(PAS2Error):
    """The run could not start, or had to stop. Whatever was finished is kept."""
