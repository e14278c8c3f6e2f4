"""The compiled inner loops. They trust their arguments: the modules one level up validate."""
