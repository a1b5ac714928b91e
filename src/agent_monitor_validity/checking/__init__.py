"""Label batches of a monitor's traces until its bars are decided: `amv check`."""
