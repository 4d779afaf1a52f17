"""Where and how a method runs. Each back end says which methods it supports, and makes painters for them."""
