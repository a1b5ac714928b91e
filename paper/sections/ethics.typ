{% include "default/ethics.typ" %}
The traces come from benchmarks and scripts, and none from a deployed product's users. The raters
are the study's own researchers, and some traces show them unsafe or deceptive conduct by an agent.
The LLM judges' provider receives the scrubbed traces.

#pending[Whether the authors' institutions required an ethics review, and its outcome.]
