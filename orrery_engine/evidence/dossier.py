"""Joins what several logs say about one host's agents."""

from collections import defaultdict

from msgspec import structs

from orrery_engine.core.observation import Delegation, Ending, Observation
from orrery_engine.evidence.rule import Family
from orrery_engine.hosts.reader import Facts


class Dossier:
    def __init__(self) -> None:
        self._observations: defaultdict[str, list[Observation]] = defaultdict(list)
        self._delegations: dict[str, Delegation] = {}
        self._children: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, fact: Observation | Delegation) -> None:
        if isinstance(fact, Observation):
            self._observations[fact.id].append(fact)
        elif fact.id not in self._delegations or self._delegations[fact.id].ending is Ending.OPEN:
            self._delegations[fact.id] = fact
        if fact.parent is not None:
            self._children[fact.parent].add(fact.id)

    def take(self, facts: Facts | None) -> None:
        for observation in facts.observations if facts else ():
            self.add(observation)
        for delegation in facts.delegations if facts else ():
            self.add(delegation)

    def observed_ids(self) -> list[str]:
        return list(self._observations)

    def descendant_ids(self, agent_id: str) -> list[str]:
        line = [agent_id]
        known = {agent_id}
        for ancestor in line:
            children = sorted(self._children.get(ancestor, known) - known)
            known.update(children)
            line += children
        return line[1:]

    def family(self, agent_id: str) -> Family | None:
        if (worker := self._agent(agent_id)) is None:
            return None
        named = self.descendant_ids(agent_id)
        descendants = tuple(filter(None, map(self._agent, named)))
        expected = max(len(named), worker.handoffs + sum(agent.handoffs for agent in descendants))
        return Family(worker, descendants, expected - len(descendants))

    def _agent(self, agent_id: str) -> Observation | None:
        if agent_id not in self._observations:
            return None
        agent, *copies = sorted(self._observations[agent_id], key=lambda observation: observation.log)
        if rival := next((copy for copy in copies if structs.replace(copy, log=agent.log) != agent), None):
            # Neither log's turns may be blamed on the worker.
            return structs.replace(agent, turns=(), damage=f"another log has the same id and differs: {rival.log}")
        return _with_delegation(agent, self._delegations.get(agent_id)) if agent.awaits_delegation else agent


def _with_delegation(agent: Observation, delegation: Delegation | None) -> Observation:
    """A worker has finished only when its own log and its host both say so."""
    noted = delegation.ending if delegation else Ending.OPEN
    ending: Ending
    if noted is None:
        ending = agent.ending
    elif noted is Ending.FINISHED:
        ending = Ending.ABORTED if agent.ending is Ending.OPEN else agent.ending
    else:
        ending = noted if agent.ending in (Ending.OPEN, Ending.FINISHED) else agent.ending
    if delegation is None:
        return structs.replace(agent, ending=ending)
    return structs.replace(
        agent,
        parent=delegation.parent,
        role=agent.role or delegation.role,
        title=delegation.title,
        overridden=delegation.overridden,
        forked=agent.forked or delegation.forked,
        ending=ending,
        error=agent.error or delegation.error,
        awaits_delegation=False,
    )
