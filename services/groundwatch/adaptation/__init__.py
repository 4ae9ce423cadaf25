"""The adaptation service: fits the model's heads to the site, and publishes only what holds up."""
