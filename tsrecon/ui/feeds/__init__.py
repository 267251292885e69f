"""The parts of the Feeds page. `workspace` and `previews` hold its logic, and the other modules draw it."""
