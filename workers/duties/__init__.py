"""Lists the duties: the background work that each worker does beside its tasks."""

from .admission import Admission
from .alerts import Alerting
from .archive import Archiving
from .base import Duty
from .budgets import Budgets
from .leases import LeaseRenewal
from .reaper import Reaper
from .telemetry import Telemetry
from .webhooks import Webhooks

DUTIES: list[type[Duty]] = [
    LeaseRenewal,
    Reaper,
    Admission,
    Webhooks,
    Archiving,
    Budgets,
    Alerting,
    Telemetry,
]
