"""The gateway: feeds sensors or a recording to the services."""
