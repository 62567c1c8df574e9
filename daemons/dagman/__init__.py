"""DAGMan: the scheduler-universe job that sees a DAG through."""
