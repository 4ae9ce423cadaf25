"""The console service: source health, evidence, alerts, and the page for the person on watch."""
