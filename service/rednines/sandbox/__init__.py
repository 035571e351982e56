"""What client teams test with: a clock that they move, autoplay, named states and faults."""
