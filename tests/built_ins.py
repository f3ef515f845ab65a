from sudmad_decomposers import sudmad_decomposers

BASELINES = [method for method in sudmad_decomposers() if ".baselines." in method.__module__]
