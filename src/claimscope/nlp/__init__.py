"""The methods behind the toolkit."""
