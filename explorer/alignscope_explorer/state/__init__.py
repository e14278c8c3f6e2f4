"""What a page is looking at, and the work behind it. Nothing here is a widget."""
