"""From names to stored matches: `playing` and `comparisons` plan, and the `runner` plays."""
