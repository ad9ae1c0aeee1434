"""What the checks of several kinds of document share."""

import reference

from kernelproof import check
from physkern import io, math


def described(container):
    return {
        "type": f"{container.backend} {container.scalar} {list(container.shape)}",
        "indices": repr(container.stored_indices().tolist()),
        "values": repr(container.buffer.tolist()),
    }


def built(document, cls=math.Tensor):
    """The container that holds a parsed document's numbers, made without physkern's reader."""
    storage = document["tensor"]
    values = [complex(*x) if isinstance(x, list) else x for x in storage.get("data", storage.get("values"))]
    if "indices" in storage:
        return cls.from_entries(storage["shape"], storage["indices"], values, storage["scalar"])
    return cls(math.cast(values, storage["scalar"]).reshape(storage["shape"]), storage["scalar"])


def rewritten(text):
    return reference.canonical(io.dumps(io.loads(text)))


def reading_and_writing(name, read, expected, write, params):
    """Declares two checks on the documents of one builder."""

    def declare(builder):
        check(kernel=read, reference=expected, params=params, name=f"read_{name}", reproducible=True)(builder)
        check(
            kernel=write,
            reference=reference.canonical,
            params=params,
            name=f"write_{name}",
            timed=False,  # most of its time goes into reading the result back
            reproducible=True,
        )(builder)

    return declare
