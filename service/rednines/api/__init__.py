"""HTTP: routes that only translate, their schemas, credentials and problem documents."""
