"""From a path to timed words: boundaries and confidence."""
