"""Interactions as a plain dict, and weighted selection as a list of tickets."""


class Register:
    """Maps each key to its [id, payload]."""

    def __init__(self, ordered):
        self.ordered, self.entries, self.free = ordered, {}, []

    def key(self, nodes):
        return tuple(nodes) if self.ordered else tuple(sorted(nodes))

    def set(self, nodes, payload):
        key = self.key(nodes)
        if key not in self.entries:
            self.entries[key] = [self.free.pop() if self.free else len(self.entries), None]
        self.entries[key][1] = payload
        return self.entries[key][0]

    def find(self, nodes):
        return self.entries.get(self.key(nodes), [-1])[0]

    def remove(self, nodes):
        if self.key(nodes) not in self.entries:
            return -1
        self.free.append(self.entries.pop(self.key(nodes))[0])
        return self.free[-1]

    def in_order(self):
        """(id, key, payload) by ascending id."""
        return sorted((number, key, payload) for key, (number, payload) in self.entries.items())

    def prune(self, n):
        removed = [(key, payload) for _, key, payload in self.in_order() if max(key) >= n]
        for key, _ in removed:
            self.remove(key)
        return removed


def filled(keys, payloads, ordered=False):
    register = Register(ordered)
    for key, payload in zip(keys.tolist(), payloads.tolist(), strict=True):
        register.set(key, payload)
    return register


def contents(register):
    entries = register.in_order()
    return {
        "ids": [number for number, _, _ in entries],
        "nodes": [list(key) for _, key, _ in entries],
        "payloads": [payload for _, _, payload in entries],
    }


def history(steps, ordered):
    """Every step's answer and the entries after it, in one list. Each key is closed by -1."""
    register, log = Register(ordered), []
    for action, keys, payloads in steps:
        if action == "insert":
            log += [register.set(key, payload) for key, payload in zip(keys, payloads, strict=True)]
        elif action == "find":
            log += [register.find(key) for key in keys]
        elif action == "remove":
            log += [register.remove(key) for key in keys]
        elif action == "prune":
            for key, payload in register.prune(max(keys[0])):
                log += [*key, -1, payload]
        elif action == "set":
            register.set(keys[0], payloads[0])
        elif action == "get":
            log.append(register.entries.get(register.key(keys[0]), [None, -1])[1])
        elif action == "delete":
            register.remove(keys[0])
        elif action == "clear":
            register.prune(0)
        log.append(len(register.entries))
        for number, key, payload in register.in_order():
            log += [number, *key, -1, payload]
    return log


def churned(keys, payloads, ordered):
    """Set all keys, remove every third, look them all up, and set every second again."""
    register = filled(keys, payloads, ordered)
    removed = [register.remove(key) for key in keys[::3].tolist()]
    found = [register.find(key) for key in keys.tolist()]
    again = [register.set(k, -p) for k, p in zip(keys[::2].tolist(), payloads[::2].tolist(), strict=True)]
    return {"removed": removed, "found": found, "again": again, **contents(register)}


def changed_payloads(keys, payloads, n_objects):
    """Prune, then make each payload p of key (i, j) into 1.5 p + (j - i)."""
    register = filled(keys, payloads)
    register.prune(n_objects)
    return [1.5 * payload + (j - i) for _, (i, j), payload in register.in_order()]


def pruned_by_key(keys, payloads, n_objects):
    """The entries that pruning removes and those it keeps, each as sorted [i, j, payload] rows."""
    register = filled(keys, payloads)
    removed = sorted([*key, payload] for key, payload in register.prune(n_objects))
    return {"removed": removed, "kept": sorted([*key, payload] for _, key, payload in register.in_order())}


def last_payloads(keys, payloads):
    latest = {}
    for key, payload in zip(keys, payloads, strict=True):
        latest[tuple(sorted(key))] = payload
    return list(latest.values())


def tickets_of(weights, exclude=None):
    return [index for index, weight in enumerate(weights) if index != exclude for _ in range(weight)]


def owners(weights, tickets, exclude=None):
    pool = tickets_of(weights, exclude)
    return [pool[ticket] if ticket < len(pool) else -1 for ticket in tickets]


def selections(weights, updates, excluded):
    """After each round of updates, for each exclusion: the owner of every ticket, and of two more."""
    weights, log = weights.tolist(), {"owners": [], "totals": [], "weights": []}
    for changes in [[], *updates]:
        for index, weight in changes:
            weights[index] = weight
        log["totals"].append(sum(weights))
        log["weights"] += weights
        for exclude in excluded:
            log["owners"] += owners(weights, range(sum(weights) + 2), exclude)
    return log


def drawn(weights, tickets, exclude):
    return [owners(weights.tolist(), row, exclude) for row in tickets.tolist()]


def counted_off(weights, changes, tickets, exclude):
    """For weights too large to list their tickets: count each ticket off the weights in turn."""
    weights, found = list(weights), []
    for index, weight in changes:
        weights[index] = weight
    for ticket in tickets:
        owner = -1
        for index, weight in enumerate(weights):
            if index != exclude:
                if 0 <= ticket < weight:
                    owner = index
                ticket -= weight
        found.append(owner)
    return {"owners": found, "total": sum(weights)}
