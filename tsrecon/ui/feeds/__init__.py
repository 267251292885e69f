"""The parts of the Feeds page. `draft` and `survey` hold its logic, and the other modules draw it."""
