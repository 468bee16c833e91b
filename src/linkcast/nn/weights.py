"""A network's weights as the arrays that a model file holds."""

import torch
from torch import nn

from linkcast.arrays import State


def weights_of(network: nn.Module) -> State:
    return {name: weight.cpu().numpy().copy() for name, weight in network.state_dict().items()}


def load_weights(network: nn.Module, weights: State) -> None:
    """Leaves the network in evaluation mode."""
    network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    network.eval()
