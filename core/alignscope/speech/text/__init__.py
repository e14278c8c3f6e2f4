"""From a transcript's file to utterances, words, readings and tokens."""
