"""Figures: plain data first, drawn by matplotlib later."""
