"""Why a batch cannot start or go on."""

from pas2_core.errors import PAS2Error


class BatchError(PAS2Error):
    """The run was refused or had to stop. Whatever was finished is kept."""
