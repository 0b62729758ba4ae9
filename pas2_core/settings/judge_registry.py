"""The judges that run on this machine and need no provider. Any other judge is a chat model."""

#: Each judge's name, and its `load(variant, settings)` function. A variant is what follows the
#: name, as in `nli:MODEL`. These are names and not imports, since a client never loads a judge.
LOCAL_JUDGES = {
    "facts": "pas2_core.detection.scorers.lexical:load",
    "nli": "pas2_core.detection.scorers.encoder:load",
}


def needs_model(judge: str) -> bool:
    """Whether a judge is a chat model, as opposed to one of `LOCAL_JUDGES`."""
    return judge.partition(":")[0] not in LOCAL_JUDGES
