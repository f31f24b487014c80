"""Measures of a circuit. Functions of states take arrays of shape (draws, 2^n)."""

from qstudy.metrics.audit import audit
from qstudy.metrics.concentratable import concentratable, sampled_concentratable
from qstudy.metrics.effective_dimension import effective_dimension
from qstudy.metrics.entanglement import bipartite_entropy, meyer_wallach, mutual_information
from qstudy.metrics.expressibility import expressibility_js, expressibility_kl, pair_fidelities
from qstudy.metrics.fisher import fisher_rank, fisher_ratio, quantum_fisher
from qstudy.metrics.light_cones import effective_volume
from qstudy.metrics.measuring import measure

__all__ = [
    "audit",
    "bipartite_entropy",
    "concentratable",
    "effective_dimension",
    "effective_volume",
    "expressibility_js",
    "expressibility_kl",
    "fisher_rank",
    "fisher_ratio",
    "measure",
    "meyer_wallach",
    "mutual_information",
    "pair_fidelities",
    "quantum_fisher",
    "sampled_concentratable",
]
