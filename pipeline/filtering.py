from morphray.pipeline.streaming import annotated as annotated
