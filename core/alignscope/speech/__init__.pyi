from . import examples as examples
from .acoustic.emission_files import load_emissions as load_emissions
from .acoustic.emission_files import save_emissions as save_emissions
from .acoustic.emissions import Emissions as Emissions
from .acoustic.model import cached_emissions as cached_emissions
from .acoustic.model import compute_emissions as compute_emissions
from .acoustic.model import forget as forget
from .acoustic.vocabulary import Vocabulary as Vocabulary
from .acoustic.vocabulary import read_vocabulary as read_vocabulary
from .alignment import AlignedRecording as AlignedRecording
from .audio.reading import Audio as Audio
from .catalogue import Catalogue as Catalogue
from .costs import Costs as Costs
from .costs import trellis_options as trellis_options
from .model_choice import has_large_model as has_large_model
from .pipeline import align as align
from .pipeline import align_recording as align_recording
from .pipeline import emissions_for as emissions_for
from .recognition import words_heard as words_heard
from .recording import Recording as Recording
from .settings import Settings as Settings
from .text.script import Script as Script
from .text.script import read_script as read_script
from .text.script import read_transcript as read_transcript
from .text.script import script_of as script_of
from .text.transcript import Transcript as Transcript
from .text.words import split_words as split_words

BUILTIN_MODEL: str
DEFAULT_MODEL: str
LARGE_MODEL: str
