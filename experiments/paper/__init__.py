"""The experiments of Goh et al. (2021) and Pan et al. (2020): `make paper`."""
