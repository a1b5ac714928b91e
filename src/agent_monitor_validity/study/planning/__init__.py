"""Work out the hours and the power that a design may expect."""
