"""A shop. Prices are in pence."""
