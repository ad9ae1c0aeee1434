from .integrators import explicit_euler, semi_implicit_euler
from .networks import PotentialSummary, PowerLawNetwork, SpringNetwork
from .observers import KineticSummary, Observer, kinetic_energy, kinetic_summary, temperature
from .particles import Particles
from .thermostat import Langevin

__all__ = [
    "KineticSummary",
    "Langevin",
    "Observer",
    "Particles",
    "PotentialSummary",
    "PowerLawNetwork",
    "SpringNetwork",
    "explicit_euler",
    "kinetic_energy",
    "kinetic_summary",
    "semi_implicit_euler",
    "temperature",
]
