"""The daemon: one Trio actor for each agent, served over gRPC. `stg serve` runs it."""
