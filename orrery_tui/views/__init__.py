"""What stands below the cards. Each is imported when it is first shown."""
