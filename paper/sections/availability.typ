{% include "default/availability.typ" %}

The released corpus has each rater's labels, the rulings, the detectors' answers and the weights,
with a datasheet.

#pending[The addresses of the registration, the repository and the archived corpus.]
