// Stands in for the package `meta`, which the client imports and does not use.
