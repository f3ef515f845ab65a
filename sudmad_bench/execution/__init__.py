"""From a plan to stored trials: the coordinator, its executors and their workers."""
