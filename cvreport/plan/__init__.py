"""Everything that is settled, and refused, before the first fit."""
