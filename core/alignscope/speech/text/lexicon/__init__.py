"""How English words are pronounced, in ARPAbet with stress marks."""
