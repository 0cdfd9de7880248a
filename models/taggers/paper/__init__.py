"""The ten taggers of Tkachenko and Sirts (2018), "Neural Morphological Tagging for Estonian"."""
