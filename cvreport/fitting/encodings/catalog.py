"""Every kind of column that has its own encoding."""

from cvreport.fitting.encodings.target_means import TARGET_MEANS
from cvreport.fitting.encodings.words import WORDS

ENCODINGS = {"text": WORDS, "target": TARGET_MEANS}
