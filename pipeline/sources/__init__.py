"""Where frames come from. `pipeline.opening` chooses among them."""
