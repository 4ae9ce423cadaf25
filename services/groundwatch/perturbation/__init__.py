"""The method of Doulamis and Doulamis (2012): choose confident samples, then change every layer as little as possible."""
