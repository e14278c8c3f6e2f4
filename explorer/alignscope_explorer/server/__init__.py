"""The web server: who gets in, and the page that they get."""
