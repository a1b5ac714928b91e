"""Write the paper, the registration text and the release."""
