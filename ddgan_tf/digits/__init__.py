"""All that knows about digits and sums. The generic networks, trainer and sampler never import it."""
