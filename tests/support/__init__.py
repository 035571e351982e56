"""Real servers, a client that checks every answer against the contract, and shorthand."""
