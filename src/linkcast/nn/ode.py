"""Solvers of `dr/dt = field(t, r)`.

Each takes `state[paths, width]` at time 0 and `times[paths, m]`, none negative, and returns the
states `[paths, m, width]` at those times. What it gives for one time doesn't depend on the others.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.errors import LinkcastError

Field = Callable[[Tensor, Tensor], Tensor]
"""Takes times `[...]` and states `[..., width]`, which broadcast."""
Solver = Callable[[Field, Tensor, Tensor], Tensor]


def rk4(field: Field, state: Tensor, times: Tensor) -> Tensor:
    """One step of classic Runge-Kutta. Its work is fixed, so it can be part of a CUDA graph."""
    state, step, middle = state.unsqueeze(1), times.unsqueeze(-1), times / 2
    half = middle.unsqueeze(-1)
    k1 = field(torch.zeros_like(times), state)
    k2 = field(middle, state.addcmul(half, k1))
    k3 = field(middle, state.addcmul(half, k2))
    k4 = field(times, state.addcmul(step, k3))
    return state.addcmul(step / 6, (k1 + k4).add(k2 + k3, alpha=2))


def dopri5(field: Field, state: Tensor, times: Tensor) -> Tensor:
    """Dormand-Prince at GSNOP's tolerances: solved once, and read at each time."""
    from torchdiffeq import odeint  # Half a second of SciPy that no other solver needs.

    grid, position = F.pad(times, (1, 0)).unique(return_inverse=True)
    try:
        path = odeint(field, state, grid, rtol=1e-5, atol=1e-7, options={"max_num_steps": 1000})
    except AssertionError as error:  # How torchdiffeq gives up.
        raise LinkcastError("The ODE became too stiff to solve. Lower learning_rate.") from error
    return path[position[:, 1:], torch.arange(len(state), device=state.device).unsqueeze(1)]


SOLVERS: dict[str, Solver] = {"rk4": rk4, "dopri5": dopri5}
