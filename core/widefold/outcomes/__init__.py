"""What a study predicts. Each kind of response is one module, and nothing else asks which kind it has."""
