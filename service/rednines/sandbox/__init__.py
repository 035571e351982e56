"""Tools for testing clients: a clock that tests move, autoplay, named states, injected faults."""
