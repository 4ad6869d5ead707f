"""From a request to SQL text. Nothing here connects."""
