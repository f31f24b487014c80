"""The pretrained front end, with a last layer of its own."""

from qstudy.models.front_ends import DENSE_UNITS, on_images, pretrained_front_end
from qstudy.models.layers import Linear, Module
from qstudy.models.network_learner import NetworkLearner
from qstudy.training.learner import Settings
from qstudy.training.network import Network


class Cnn(NetworkLearner):
    label, description = "CNN", "the front end with a linear layer of its own"

    def network(self, options: Settings) -> Network:
        shape = self.blueprint.raw_shape
        make = on_images(lambda own: pretrained_front_end(shape, own.settings.dropout), self.setup)
        head = Linear("head", DENSE_UNITS, self.blueprint.outputs)
        return self.finished([Module("front_end", make), head])


LEARNER = Cnn
