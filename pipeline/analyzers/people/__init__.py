"""The people model: bodies, faces and hands from colour alone."""
