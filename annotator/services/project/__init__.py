"""Projects as a whole: their totals, lists, relations and next step."""
