from morphray.pipeline.output.manifest import *  # noqa: F403
