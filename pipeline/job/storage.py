from morphray.pipeline.output.storage import *  # noqa: F403
