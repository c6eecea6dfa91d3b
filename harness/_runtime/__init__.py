"""What task code is written with: the decorators, `Context`, `Runtime` and `Tx`."""
