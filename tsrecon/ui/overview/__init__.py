"""The parts of the Overview, from the top: verdict, grid, panels, findings and allowances."""
