"""Forward selection against Gaussian noise: one loop, over fits by squares or by another loss."""
