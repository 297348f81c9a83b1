"""The parts that screens are made of. They are given records, and draw them."""
