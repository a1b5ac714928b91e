"""Draw the pilots, freeze the plan, and draw the sample."""
