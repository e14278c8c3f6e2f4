"""From a script of utterances to one result: given times, overlaps, and a channel for each speaker."""
