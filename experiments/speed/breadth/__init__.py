"""Every command and Python call, on small and large inputs that nothing was tuned to."""
