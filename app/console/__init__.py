"""The pages that people use. They only show: every change goes through the API."""
