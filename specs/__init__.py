"""Example specs and their data, shipped as `cvreport.specs`."""
