"""Make one agent's calls: keep its clock, record its spans, and decide what strikes each call."""

import random

from ..files import keyed_hash
from .episode import Episode, Site, Span
from .faults import FAULTS, CallKind, CallResult, Strike, deferral, outage, padding, strike


class Caller:
    """One agent at work within the span that invoked it. That span's end is the agent's clock."""

    def __init__(self, episode: Episode, span: Span, name: str) -> None:
        self.episode, self.span, self.name = episode, span, name
        self.role = episode.app.role[name]
        self.rng = random.Random(f"{span.id} {name}")
        self._opened = 0

    def new_site(self, kind: CallKind, name: str) -> Site:
        """Name a new call. Its retries share the site."""
        self.episode.calls[self.name, name] += 1
        return Site(self.name, kind, name, self.episode.calls[self.name, name])

    def turn(self, model: str, reply: CallResult, tokens: tuple[int, int], seconds: float) -> None:
        """Record a turn of the model, and move the clock on."""
        span = self.episode.open(Span(self._id(), "chat", model, self.name, self.span, self._now()))
        span.tokens = tokens
        self.span.end = span.end = span.start + seconds
        self.episode.close(span, reply)

    async def call(self, site: Site, text: str, attempt: int = 0, at: float = 0) -> CallResult:
        """Make one attempt, now or from the earlier time `at`."""
        episode = self.episode
        span = Span(self._id(), site.kind, site.name, self.name, self.span, at or self._now(), text)
        # Where no site was chosen in advance, the fault takes the first call of its kind.
        if episode.site is None and FAULTS.get(episode.scenario.fault) == site.kind:
            episode.site = site
        span.site, is_faulted = site, site == episode.site
        span.strike = self._fault(site) if is_faulted else self._hiccup(site, attempt)
        reply = await episode.transport.call(episode, episode.open(span))
        # Some routers are traced after they have chosen, and some before.
        if span.strike.reroute and self._rng_for(site, "router").random() < 0.5:
            span.name = span.strike.reroute
        if is_faulted and not episode.struck:
            # A fault that changed nothing, such as a bypass of an approval, awaits the next call.
            episode.struck = span if self._took_effect(span, reply) else None
            episode.site = site if episode.struck else None
        episode.close(span, reply)
        self.span.end = max(self.span.end, span.end)
        return reply

    def _took_effect(self, span: Span, reply: CallResult) -> bool:
        if span.kind == "guardrail":
            return reply != self.episode.app.rule[span.name].decide(span.input)
        return not (span.strike.rewrite and reply.error)

    def _fault(self, site: Site) -> Strike:
        app = self.episode.app
        if site.kind == "agent":
            # An agent that delegates could be sent its own request, and never finish.
            names = [role.name for role in app.roles if not role.delegates]
        else:
            names = [tool.name for tool in app.tools]
        others = [name for name in names if name != site.name]
        return strike(self.episode.scenario.fault, site.name, self._rng_for(site, "fault"), others)

    def _hiccup(self, site: Site, attempt: int) -> Strike:
        """Draw the harmless trouble that every run has, in the same words as the faults."""
        rng = self._rng_for(site, "hiccup")
        luck = rng.random()
        if site.kind == "guardrail" or attempt > 1:
            return Strike()
        if luck < 0.06:
            return Strike() if attempt else outage(site.name, rng)
        if luck < 0.14:
            return Strike(delay=rng.uniform(1.5, 5))
        if luck < 0.19 and site.kind == "tool":
            deferrals = 2 if luck < 0.16 else 1
            return deferral(rng) if attempt < deferrals else Strike()
        if luck < 0.24 and site.kind == "tool" and not self.episode.scenario.brief:
            return padding(rng.randrange(1_500, 9_000), luck)
        return Strike()

    def _rng_for(self, site: Site, purpose: str) -> random.Random:
        return random.Random(f"{purpose} {self.episode.scenario.seed} {tuple(site)}")

    def _now(self) -> float:
        return self.span.end + self.rng.uniform(0.001, 0.004)

    def _id(self) -> str:
        self._opened += 1
        return keyed_hash(self.span.id, self._opened)[:16]
