= What follows for those who rely on a monitor

+ Ask for kappa and the share of failures missed, with intervals. Raw agreement alone can make a
  weak judge look passable, and an informative one look worse than a constant.
+ Ask what length alone scores on the same traces.
+ Do not multiply monitors' miss rates. Measure how often they miss together.
+ Measure again on your own agent. A pooled figure can hide an agent on which a rule finds almost
  nothing.
+ Have some traces labelled twice. Otherwise a detector's errors cannot be told from the reference's.
