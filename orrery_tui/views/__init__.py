"""What can stand below the cards in place of the lanes. Each is imported when it is first shown."""
