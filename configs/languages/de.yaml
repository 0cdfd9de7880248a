name: German
common_words: [
  aber, auch, auf, aus, bei, beim, bereits, bis, dann, das, dass, dem, des, diese, dieser, dieses, durch, ein, eine,
  einem, einen, einer, eines, etwa, für, gegen, gibt, habe, haben, hatte, ich, ihr, ihre, im, immer, ist, jedoch,
  jetzt, kann, keine, können, mehr, mich, mir, mit, muss, nach, nicht, noch, nur, oder, ohne, schon, sehr, sein,
  seine, seiner, seit, sich, sie, sind, sowie, um, und, uns, unter, viel, vom, von, vor, wenn, wieder, wir, wird,
  wurde, wurden, zu, zum, zur, zwei, zwischen, über,
]
segmenter:
  contractions: {am: [an, dem], im: [in, dem], Im: [In, dem], zum: [zu, dem], zur: [zu, der], vom: [von, dem], beim: [bei, dem]}
