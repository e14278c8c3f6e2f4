"""What the tabs share: theme, widgets and wording."""
