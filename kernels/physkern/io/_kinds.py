"""The kinds of document. To add one, write a module with its reader and writer, and name them here.

A reader takes the document's UTF-8 bytes, calls `_schema.decode`, and returns the object. A writer takes the
object and returns what orjson can write. A module is imported only once its kind is met.
"""

# By a top-level member that no other kind has there.
READERS = {
    "backend": "containers:read",
    "tensor": "containers:read",
    "shape": "containers:read_matrix",
    "scalar": "containers:read_matrix",
    "meta": "attributes:read_object",
    "core": "attributes:read_object",
    "n_objects": "attributes:read_attributes",
    "attrs": "attributes:read_attributes",
    "geometry": "lattice:read",
    "initialization_rng": "lattice:read",
    "springs": "networks:read_springs",
    "interactions": "networks:read_power_laws",
}

# By the name of the object's class, or of its nearest base class.
WRITERS = {
    "ndarray": "containers:write",
    "Tensor": "containers:write",
    "BareMatrix": "containers:write_matrix",
    "StructuredMatrix": "containers:write_matrix",
    "PhysObj": "attributes:write_object",
    "Attributes": "attributes:write_attributes",
    "Lattice": "lattice:write",
    "SpringNetwork": "networks:write_springs",
    "PowerLawNetwork": "networks:write_power_laws",
}
