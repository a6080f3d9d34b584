"""From a source to token ids and a lexicon."""
