from .dataset import Dataset as Dataset
from .generators import make_corral as make_corral
from .generators import make_led as make_led
from .generators import make_planted as make_planted
from .loaders import load as load
from .own import read_dataset as read_dataset
