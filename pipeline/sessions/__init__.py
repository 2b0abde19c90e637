"""Sessions: recording them, reading them back, labelling and exporting them."""
