"""What moved between two alignments of one recording, and why."""
