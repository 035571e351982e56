"""The pages, in real Chromium and Firefox."""
