"""The leak benchmark."""
