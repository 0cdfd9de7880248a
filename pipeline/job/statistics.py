from morphray.pipeline.output.statistics import *  # noqa: F403
