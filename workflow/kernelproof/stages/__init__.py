"""One module for each stage of the DAG, which its rule runs with `python -m`."""
