"""Interactions as two dicts and a stack of freed ids, and weighted selection as a list of tickets."""

import numpy as np

ABSENT = -1
END_OF_KEY = -1


class Table:
    def __init__(self, ordered=False):
        self.ordered = ordered
        self.id_of, self.payload_of, self.freed = {}, {}, []

    def key(self, nodes):
        return tuple(nodes if self.ordered else sorted(nodes))

    def find(self, nodes):
        return self.id_of.get(self.key(nodes), ABSENT)

    def get(self, nodes):
        return self.payload_of.get(self.key(nodes), ABSENT)

    def insert(self, nodes, payload):
        """A new key takes the id that was freed last, or else the first that was never used."""
        key = self.key(nodes)
        if key not in self.id_of:
            self.id_of[key] = self.freed.pop() if self.freed else len(self.id_of)
        self.payload_of[key] = payload
        return self.id_of[key]

    def insert_all(self, keys, payloads):
        return [self.insert(nodes, payload) for nodes, payload in zip(keys, payloads, strict=True)]

    def remove(self, nodes):
        key = self.key(nodes)
        if key not in self.id_of:
            return ABSENT
        self.freed.append(self.id_of[key])
        del self.payload_of[key]
        return self.id_of.pop(key)

    def entries(self):
        """(key, payload) in order of id."""
        return [(key, self.payload_of[key]) for key in sorted(self.id_of, key=self.id_of.get)]

    def prune(self, n_objects):
        """Removes in order of id, so the highest of these ids is the first to be reused."""
        removed = [(key, payload) for key, payload in self.entries() if max(key) >= n_objects]
        for key, _ in removed:
            self.remove(key)
        return removed

    def clear(self):
        """Frees the ids as any other removal does: they do not start again from 0."""
        for key, _ in self.entries():
            self.remove(key)


def history(steps, ordered):
    """For each step its answer, the number of entries, and then each entry's id, key and payload."""
    table, log = Table(ordered), []
    for action, keys, payloads in steps:
        if action == "insert":
            log += table.insert_all(keys, payloads)
        elif action == "find":
            log += [table.find(nodes) for nodes in keys]
        elif action == "remove":
            log += [table.remove(nodes) for nodes in keys]
        elif action == "prune":
            for key, payload in table.prune(max(keys[0])):
                log += [*key, END_OF_KEY, payload]
        elif action == "set":
            table.insert(keys[0], payloads[0])
        elif action == "get":
            log.append(table.get(keys[0]))
        elif action == "delete":
            table.remove(keys[0])
        elif action == "clear":
            table.clear()
        log.append(len(table.entries()))
        for key, payload in table.entries():
            log += [table.find(key), *key, END_OF_KEY, payload]
    return log


def churned(keys, payloads, ordered):
    """Set all keys, remove every third, look them all up, and set every second to minus its payload."""
    keys, payloads = keys.tolist(), payloads.tolist()
    table = Table(ordered)
    table.insert_all(keys, payloads)
    removed = [table.remove(nodes) for nodes in keys[::3]]
    found = [table.find(nodes) for nodes in keys]
    again = table.insert_all(keys[::2], [-payload for payload in payloads[::2]])
    entries = table.entries()
    return {
        "removed": removed,
        "found": found,
        "again": again,
        "ids": [table.find(key) for key, _ in entries],
        "nodes": np.array([key for key, _ in entries]),
        "payloads": [payload for _, payload in entries],
    }


def changed_payloads(keys, payloads, n_objects):
    """1.5 p + (j - i), for each key (i, j) with payload p that pruning leaves."""
    table = Table()
    table.insert_all(keys.tolist(), payloads.tolist())
    table.prune(n_objects)
    return [1.5 * payload + (j - i) for (i, j), payload in table.entries()]


def pruned_by_key(keys, payloads, n_objects):
    """The entries that pruning removes and those that it keeps, as sorted rows [i, j, payload]."""
    table = Table()
    table.insert_all(keys.tolist(), payloads.tolist())
    removed = table.prune(n_objects)
    return {
        "removed": np.array(sorted([i, j, payload] for (i, j), payload in removed)),
        "kept": np.array(sorted([i, j, payload] for (i, j), payload in table.entries())),
    }


def last_payloads(keys, payloads):
    table = Table()
    table.insert_all(keys, payloads)
    return [payload for _, payload in table.entries()]


def owners(weights, tickets, exclude=None):
    """Each index in turn puts its name on as many tickets as it weighs."""
    names = []
    for index, weight in enumerate(weights):
        if index != exclude:
            names += [index] * weight
    return [names[ticket] if ticket < len(names) else ABSENT for ticket in tickets]


def updated(weights, changes):
    weights = [int(weight) for weight in weights]
    for index, weight in changes:
        weights[index] = weight
    return weights


def selections(weights, updates, excluded):
    """At first and after each round of updates, for each exclusion: who owns tickets 0 to total + 1."""
    log = {"owners": [], "totals": [], "weights": []}
    for changes in [[], *updates]:
        weights = updated(weights, changes)
        log["totals"].append(sum(weights))
        log["weights"] += weights
        for exclude in excluded:
            log["owners"] += owners(weights, range(sum(weights) + 2), exclude)
    return log


def drawn(weights, tickets, exclude):
    return np.array([owners(weights.tolist(), row, exclude) for row in tickets.tolist()])


def owner_by_ranges(weights, ticket, exclude):
    """For tickets too many to list: each index owns the range that starts where the one before it ends."""
    start = 0
    for index, weight in enumerate(weights):
        if index != exclude:
            if start <= ticket < start + weight:
                return index
            start += weight
    return ABSENT


def counted_off(weights, changes, tickets, exclude):
    weights = updated(weights, changes)
    return {
        "owners": [owner_by_ranges(weights, ticket, exclude) for ticket in tickets],
        "total": sum(weights),
    }
