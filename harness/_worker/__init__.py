"""Which task runs next in this process, and its life while it does."""
