"""Cheap checks on the table for leaks, run before the user's models."""
