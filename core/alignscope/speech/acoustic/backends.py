"""From a model's name to the back end that runs it. Nothing else knows that there are several."""

from collections.abc import Callable
from typing import NamedTuple

from alignscope.speech.acoustic import huggingface
from alignscope.speech.acoustic.builtin import model as builtin
from alignscope.speech.acoustic.protocol import AcousticModel


class Backend(NamedTuple):
    load: Callable[[str, str | None], AcousticModel]  # from a name and a device
    fingerprint: Callable[[str], object]  # from a name, without loading anything. It changes when the weights do


def backend_for(name: str) -> Backend:
    if name == builtin.NAME:
        return Backend(lambda *_: builtin.BuiltinModel(), lambda _: builtin.fingerprint())
    return Backend(huggingface.HuggingFaceModel, huggingface.fingerprint)
