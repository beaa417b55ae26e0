"""From a finished study to pages, figures, mail and exports."""
