"""Code that fails in each way that a stage can. Child processes import this module."""

import ctypes
import os
import signal

from morphray.models.base.errors import MorphrayError


def react(text):
    if text == "crash":
        ctypes.string_at(0)
    elif text == "hang":
        ctypes.PyDLL(None).pause()  # with the GIL held
    elif text == "raise":
        raise ValueError("a bug")
    elif text == "kill":
        os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does when memory runs out
    elif text == "allocate":
        bytearray(1 << 60)
    elif text == "refuse":
        raise MorphrayError("a mistake")
    return os.getpid()


def build():
    return react


def apply(function, text):
    return function(text)


def fail_to_build():
    os.abort()


def poison_analysers():
    """Make Vabamorf, and the analysis of any other language, react to each form."""
    from morphray.pipeline.analysers import hints, vabamorf

    call_native, normalise = vabamorf.call_native, hints.normalise_form

    def poisoned_native(native, forms, **options):
        react(forms[0].removesuffix("xq"))  # no model has stored analyses for such a form
        return call_native(native, forms, **options)

    def poisoned_normalise(form):
        react(form)
        return normalise(form)

    vabamorf.call_native, hints.normalise_form = poisoned_native, poisoned_normalise
