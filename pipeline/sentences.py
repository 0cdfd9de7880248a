from morphray.pipeline.schema import Word as Word
