"""What the OpenAPI document says beyond the schemas: security, errors, headers, examples."""
