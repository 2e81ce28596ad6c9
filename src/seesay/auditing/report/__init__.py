"""An audit's report.html."""
