"""The method of Doulamis and Doulamis (2012): choose confident samples, then change each layer a little."""
