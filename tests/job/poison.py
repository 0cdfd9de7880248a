"""Stages that fail as native code does. Child processes import this module."""

import ctypes
import os

from morphray.models.base.errors import MorphrayError


def react(text):
    if text == "crash":
        ctypes.string_at(0)
    elif text == "hang":
        ctypes.PyDLL(None).pause()  # with the GIL held
    elif text == "raise":
        raise ValueError("a bug")
    elif text == "refuse":
        raise MorphrayError("a mistake")
    return os.getpid()


def build():
    return react


def fail_to_build():
    os.abort()


def build_tagging(*arguments):
    from morphray.pipeline.job.work import Tagging

    tagging = Tagging(*arguments)

    def tag(documents, analysed):
        for text in documents.texts.to_pylist():
            react(text)
        return tagging(documents, analysed)

    return tag
