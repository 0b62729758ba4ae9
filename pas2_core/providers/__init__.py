"""One adapter per SDK, and the only retry loop."""
