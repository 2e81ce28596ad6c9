"""Cards, templates and styles that the report and the web pages share."""
