"""The shop as a Django project of one app. docs/services.md says how to run it."""
