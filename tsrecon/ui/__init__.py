"""Parts that the dashboard pages share."""
