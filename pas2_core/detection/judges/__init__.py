"""The judges: `facts`, `nli` and any chat model, behind one protocol."""

from .protocol import Case, Finding, Judge, Testimony

__all__ = ["Case", "Finding", "Judge", "Testimony"]
