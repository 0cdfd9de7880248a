from morphray.pipeline.output.parts import *  # noqa: F403
from morphray.pipeline.output.parts import OutputFolder as Output  # noqa: F401
