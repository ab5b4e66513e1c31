from .files import read_table as read_table
from .learners.bayes import NaiveBayes as NaiveBayes
from .learners.c45 import C45 as C45
from .learners.encoded import Encoded as Encoded
from .measures.mdl import MDLDiscretizer as MDLDiscretizer
from .report.results import Results as Results
from .selectors.auto import AutoSelect as AutoSelect
from .selectors.baselines import BoostedGain as BoostedGain
from .selectors.baselines import ForestImportance as ForestImportance
from .selectors.baselines import LassoPath as LassoPath
from .selectors.blanket import MarkovBlanket as MarkovBlanket
from .selectors.cfs import CFS as CFS
from .selectors.cmim import CMIM as CMIM
from .selectors.components import PrincipalComponents as PrincipalComponents
from .selectors.consistency import Consistency as Consistency
from .selectors.fcbf import FCBF as FCBF
from .selectors.fdr import FDRSelect as FDRSelect
from .selectors.infogain import InfoGain as InfoGain
from .selectors.jmi import JMI as JMI
from .selectors.mrmr import MRMR as MRMR
from .selectors.mrmr import TransductiveMRMR as TransductiveMRMR
from .selectors.rankcv import RankCV as RankCV
from .selectors.relieff import ReliefF as ReliefF
from .selectors.wrapper import Wrapper as Wrapper
from .study.comparison import compare as compare
from .study.sifting import sift as sift

__version__: str
