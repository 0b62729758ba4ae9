"""Keeps erased and expired text out of the append-only file of the Redis that `pas2 up` runs.

Redis logs every write to that file, so a deleted job stays in it until it is rewritten.
"""

import threading
import time
from contextlib import suppress

from redis.exceptions import ResponseError

from pas2_core.errors import PAS2Error
from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.guards import RECALLED_SECONDS

#: The least time between two rewrites. It outlasts the copy of a check that is kept for a gateway,
#: so the rewrite after a delete removes that too.
_GAP = RECALLED_SECONDS + 5
#: For what expires, the file is rewritten this many times in a retention, and at least this often.
_REWRITES_IN_RETENTION, _LONGEST_GAP = 20, 600


def keep_scrubbed(link: Link, retention: float, stopped: threading.Event) -> None:
    """A delete is followed by two rewrites: one as soon as may be, and one after the gap."""
    usual_gap = min(max(retention / _REWRITES_IN_RETENTION, _GAP), _LONGEST_GAP)
    earliest, due = 0.0, time.monotonic() + usual_gap
    erased = link.key("erased")
    while not stopped.wait(0.5):
        # Redis rejects a rewrite while another is under way.
        with suppress(PAS2Error, ResponseError), link.redis() as redis:
            now, deletes = time.monotonic(), int(redis.get(erased) or 0)
            if now >= due or (deletes and now >= earliest):
                redis.bgrewriteaof()
                earliest, due = now + _GAP, now + (_GAP if deletes else usual_gap)
                if deletes:
                    redis.decrby(erased, deletes)
