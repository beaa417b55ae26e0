"""Where this report bears on the evaluation items of TRIPOD+AI (Collins and others, BMJ 2024)."""

from collections.abc import Collection

from cvreport.analyses import segments, sites
from cvreport.blocks.blocks import Cell, Details, Grid, row
from cvreport.stats.scores import Scores

_METHOD = "Data and method"


def tripod(scores: Scores, topics: Collection[str]) -> Details:
    by_site = segments.SECTION if sites.ANALYSIS.of(scores).sites else ""
    by_segment = segments.SECTION if segments.ANALYSIS.of(scores).segments else ""
    output = "The decision" if "The decision" in topics else "Predictions"
    items = (
        ("5, 6", "Source of the data, and participants", "", "All of it"),
        ("7", "Data preparation", _METHOD, "What was done before the table was saved"),
        ("8, 9", "Outcome and predictors", _METHOD, "How and when each was measured"),
        ("10", "Sample size", "Bias and variance", "How it was arrived at"),
        ("11", "Missing data", _METHOD, "Why values are missing"),
        ("12a, 21", "Use of the data, and the numbers in each analysis", "The splits", ""),
        ("12b, 12c, 12g", "Model building, tuning and predictions", _METHOD, "Why these models"),
        ("12d, 23b", "Differences between sites", by_site, "" if by_site else "All of it"),
        ("12e, 23a", "Performance, with intervals", "Models", "Why these measures"),
        ("12e", "Calibration and other plots", "Predictions", ""),
        ("12e", "Clinical utility", "The decision", "Which thresholds are reasonable"),
        ("12f, 24", "Updating the model", "", "All of it"),
        ("13", "Methods for class imbalance", _METHOD, "Why any was used"),
        ("14, 23a", "Fairness, and subgroups", by_segment, "Which groups matter"),
        ("15", "Output and thresholds", output, "Why that threshold"),
        ("16, 20", "Flow of participants, and their characteristics", "", "All of it"),
        ("22", "The full model", "", "How others can get it"),
        ("25 to 27", "Interpretation, limitations and use", "Findings", "What they mean in care"),
    )
    rows = tuple(
        row(
            Cell(topic, f"item {number}"),
            Cell(section, link=True) if section in topics else "Not in this report",
            author or "–",
        )
        for number, topic, section, author in items
        if scores.table.classes or number not in ("13", "15")
    )
    caption = (
        "TRIPOD+AI is the checklist for reporting clinical prediction models. This points to "
        "material for its evaluation items, and does not judge whether a paper meets them."
    )
    grid = Grid(caption, ("Item", "See", "Only the author can say"), rows, numeric=False)
    return Details("TRIPOD+AI: where to find each item", (grid,))
