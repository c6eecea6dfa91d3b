"""The rules of a task's life, as plain functions over the rows of one commit."""
