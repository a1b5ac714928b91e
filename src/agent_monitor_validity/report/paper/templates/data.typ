== Traces

{{ methods.pool }} @sources credits each source, and gives its weaknesses.

{{ methods.sample }} {{ methods.randomisation }}

{{ methods.descope }} {{ conduct.sample }}

{{ design.sources() | place("sources") }}
