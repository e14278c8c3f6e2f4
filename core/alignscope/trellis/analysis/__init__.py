"""Questions about a solved problem: runners-up, posteriors, ties, breakpoints and cells."""
