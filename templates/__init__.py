"""Jinja2 templates, shipped as `cvreport.templates`."""
