"""The built-in games and agents. Each folder is an ordinary arena plugin."""
