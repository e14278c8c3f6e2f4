"""The second pass: the phones and exact edges of the words that the first pass found."""
