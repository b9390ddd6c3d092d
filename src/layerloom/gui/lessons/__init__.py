"""The Learn page: one module per lesson. Their mathematics is in `layerloom.lessons`."""
