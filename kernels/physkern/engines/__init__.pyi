from .attributes import Attributes, PhysObj
from .interactions import Interactions
from .selection import WeightedSelector

__all__ = ["Attributes", "Interactions", "PhysObj", "WeightedSelector"]
