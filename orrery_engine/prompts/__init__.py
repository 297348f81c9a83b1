"""What a model is told: tool definitions, role texts and skills. Together they are the tool surface."""
