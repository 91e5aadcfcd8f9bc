"""Makes the synthetic multi-hop set that `data=sample` trains on."""
