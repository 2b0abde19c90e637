"""Training of the vehicle Mask R-CNN: labelled images, the network, its losses and its export."""
