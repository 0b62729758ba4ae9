"""The method: paraphrase, respond, judge. Each stage is given a chat callable."""
