"""Test support: real servers, a client that checks answers against the contract, and helpers."""
