"""The parts of the History and Review pages."""
