"""Training an adapter for `nli`: from marked answers to examples, and from examples to weights."""
