"""`amv scan`: detectors over any traces, into the table that `amv audit` reads."""
