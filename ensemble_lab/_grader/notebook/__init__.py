"""What runs in a notebook's own kernel: the checks that its cells call, here or in a browser."""
